"""Checks that verify calls no broken program equivalent."""
