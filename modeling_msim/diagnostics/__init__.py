"""Diagnostics of training data and predictions: `check`, `suggest` and `explain`."""
