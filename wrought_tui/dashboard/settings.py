"""How the dashboard was opened."""

from collections.abc import Callable
from typing import NamedTuple


class Settings(NamedTuple):
    read_only: bool
    banner: str
    suggested_model: str
    clock: Callable[[], float]
