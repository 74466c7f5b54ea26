"""These modules hold the words that a loop says to its agent and to its operator."""
