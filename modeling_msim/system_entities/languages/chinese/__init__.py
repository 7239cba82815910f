"""Chinese grammar rules."""
