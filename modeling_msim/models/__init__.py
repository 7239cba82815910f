"""The torch implementations of both model families, with their configs, processor and pipelines."""
