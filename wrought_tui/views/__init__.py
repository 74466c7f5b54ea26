"""Read-only views of loops and tasks, for the commands and the dashboard."""
