"""Dialogs are modal screens. None is imported before its key is pressed."""
