"""A verified fix loop for coding agents, with a live terminal dashboard."""

__version__ = "0.3.0"
