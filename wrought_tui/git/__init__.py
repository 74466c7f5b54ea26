"""Everything that asks git: queries, and checkpoints of the working tree."""
