"""ONNX export, ONNX Runtime inference and `Parser`."""
