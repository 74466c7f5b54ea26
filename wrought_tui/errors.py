class UserError(Exception):
    """Something was refused or failed. The text names the cause and the remedy."""
