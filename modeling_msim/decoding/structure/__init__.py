"""The stages that decode sentence structure: requests, negation, exclusions and items."""
