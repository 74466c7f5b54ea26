"""What a change touches: which files are tests, and what shortcuts its lines show."""
