"""Readers for text, JSON, YAML, lookup and schema files."""
