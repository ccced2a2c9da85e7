"""The BUGS language: its grammar, and what its functions and distributions are in Python."""
