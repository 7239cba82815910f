"""Temporal expressions and their resolution against a reference time."""
