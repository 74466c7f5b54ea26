"""`wrought-tui demo night`: a real `run` of six tasks."""
