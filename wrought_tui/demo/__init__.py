"""This package is `wrought-tui demo`: a real loop in a scratch project, with a scripted agent."""
