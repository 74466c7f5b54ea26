"""This module defines the one kind of error that users are meant to see."""


class UserError(Exception):
    """Something was refused or failed. The text names the cause and the remedy."""
