"""Handlers carry out the actions that open a dialog or change a loop."""
