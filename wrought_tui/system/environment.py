import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_added: set[str] = set()


def set_private_variable(name: str, value: str) -> None:
    """Set a variable for this process alone, unless the user has set it."""
    if name not in os.environ:
        os.environ[name] = value
        _added.add(name)


def read_users_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _added}


@contextmanager
def replace_environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Give this process these variables and no others, for the block."""
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
