"""Measurements of verify, and the pairs to make them on. Nothing here is installed with the product."""
