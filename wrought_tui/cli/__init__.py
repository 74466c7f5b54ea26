"""The `wrought-tui` command: one module for each group of commands."""
