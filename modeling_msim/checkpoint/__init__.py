"""The files of a checkpoint: names, checksums, export cache and remote code. Nothing here imports torch."""
