"""What a translated script calls, as ``bugs.NAME``, where NumPy and PyMC have nothing."""
