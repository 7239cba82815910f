"""Hugging Face Hub access: download, upload and the model card."""
