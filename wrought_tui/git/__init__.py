"""This package holds everything that runs git: queries, checkpoints, commits and worktrees."""
