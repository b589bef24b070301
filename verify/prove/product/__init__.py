"""Complete engines on the product machine, for pairs that share no structure."""
