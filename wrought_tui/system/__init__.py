"""This machine: paths, safe reads and writes, locks, and masking of its secrets."""
