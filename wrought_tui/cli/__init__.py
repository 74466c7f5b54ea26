"""This package holds the commands of `wrought-tui`."""
