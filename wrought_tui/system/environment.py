"""This module keeps our own variables out of the user's commands."""

import os

_added: set[str] = set()


def set_private_variable(name: str, value: str) -> None:
    """Set a variable for this process alone, unless the user has set it."""
    if name not in os.environ:
        os.environ[name] = value
        _added.add(name)


def read_users_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _added}
