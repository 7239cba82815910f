"""Experiments, metrics, tables and plots of reproduce.py and benchmark.py."""
