"""Metrics, model comparison and the error report."""
