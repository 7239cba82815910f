"""Downloads and prepares the pretrained models that training uses."""
