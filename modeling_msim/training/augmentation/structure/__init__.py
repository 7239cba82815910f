"""Composes utterances with exclusions, corrections, negation, items and several requests from the user's examples."""
