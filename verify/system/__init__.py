"""Machines as transition systems, pairs of them, and their unrolling. Knows no file format."""
