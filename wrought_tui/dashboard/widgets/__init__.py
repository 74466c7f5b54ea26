"""The fixed parts of the screen, and the list and page that tabs reuse."""
