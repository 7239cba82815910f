"""Converts the network's outputs to predictions, one module for each stage. Nothing here imports torch."""
