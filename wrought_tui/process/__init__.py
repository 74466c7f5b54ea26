"""This package runs a command under a supervisor that never leaves it behind."""
