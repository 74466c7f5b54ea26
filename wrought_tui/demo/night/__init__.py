"""This package is `wrought-tui demo night`: a real `run` of six tasks, with a scripted agent."""
