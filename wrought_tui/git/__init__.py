"""This package holds everything that runs git: queries, and checkpoints of the working tree."""
