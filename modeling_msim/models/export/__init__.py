"""Exports the models to ONNX."""
