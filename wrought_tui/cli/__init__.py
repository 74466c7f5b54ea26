"""The commands of `wrought-tui`."""
