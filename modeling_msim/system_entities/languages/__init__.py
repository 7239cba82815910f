"""Language-specific grammars."""
