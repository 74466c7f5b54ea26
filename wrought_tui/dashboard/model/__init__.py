"""What the dashboard knows, with no widget in it."""
