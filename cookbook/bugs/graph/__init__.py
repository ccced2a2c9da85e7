"""A program with its data, unrolled into nodes: what defines each, and what it reads."""
