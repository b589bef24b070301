"""Number formats, their operators as gates, and the circuit that holds them. Knows nothing of `verify`."""
