"""Registering the hooks and skills with a client, and checking that they work."""
