"""Converts text to network inputs, without torch."""
