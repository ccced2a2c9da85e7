"""A graph of nodes, written as a PyMC script."""
