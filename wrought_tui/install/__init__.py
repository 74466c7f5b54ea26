"""This package registers the hooks and skills with a client, and checks that they work."""
