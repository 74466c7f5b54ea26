"""The fixed parts of the screen, and the two ways of drawing that the tabs share."""
