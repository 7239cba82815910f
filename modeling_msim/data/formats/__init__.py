"""Format readers: one module per format, listed in `registry`."""
