"""The one kind of error that users are meant to see."""


class Problem(Exception):
    """Something was refused or failed. The text names the cause and the remedy."""
