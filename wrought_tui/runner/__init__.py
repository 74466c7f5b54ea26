"""The runner takes tasks from a list to landed commits. Each task is an ordinary loop."""
