"""Parsing utilities that several formats share."""
