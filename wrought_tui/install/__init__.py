"""Registering the hooks and skills with a client, and proving that they work."""
