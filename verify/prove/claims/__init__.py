"""Combinational claims: the obligations that every proof comes down to."""
