"""Containers, and formats that are not specific to one NLU tool."""
