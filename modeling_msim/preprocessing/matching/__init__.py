"""Indexes for exact and approximate matching of slot values and words."""
