"""Pure readers: text in, findings out."""
