"""Proofs by cut points: segments of the two runs, and relations between the sides where they meet."""
