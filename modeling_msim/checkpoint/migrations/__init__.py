"""Everything that only checkpoints of an older format need."""
