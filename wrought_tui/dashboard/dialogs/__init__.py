"""Modal screens. None is imported before its key is pressed."""
