"""What a loop says to its agent and to its operator."""
