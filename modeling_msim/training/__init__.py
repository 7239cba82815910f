"""Trains a model on labelled data and saves it as a checkpoint."""
