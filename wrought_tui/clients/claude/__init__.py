"""This package supports Claude Code."""
