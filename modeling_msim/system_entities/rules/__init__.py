"""Grammar rules and semantic actions that all languages share."""
