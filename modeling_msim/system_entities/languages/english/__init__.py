"""English grammar rules."""
