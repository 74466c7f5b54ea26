"""`wrought-tui demo`: real loops in a scratch project, with a scripted agent."""
