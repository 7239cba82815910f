"""Exports of other NLU tools."""
