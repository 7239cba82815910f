"""Microsoft LUIS and its successor, Azure CLU."""
