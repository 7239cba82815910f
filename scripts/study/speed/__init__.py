"""Baselines, timing and tables of benchmark.py."""
