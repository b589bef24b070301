"""Networks and programs as plain data, and how the ports of two of them correspond."""
