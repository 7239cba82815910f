"""Rule-based recognition of numbers, amounts, dates, times and contacts. Does not import torch."""
