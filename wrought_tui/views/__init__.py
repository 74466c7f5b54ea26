"""These modules only read loops and tasks, for the commands and the dashboard."""
