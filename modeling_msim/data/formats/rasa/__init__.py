"""Rasa training data and projects."""
