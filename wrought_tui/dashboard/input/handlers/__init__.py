"""Handlers that open a dialog or change a loop. They load on use, after the first frame."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["controls", "export", "general", "proof", "review", "tasks"]

if TYPE_CHECKING:
    from wrought_tui.dashboard.input.handlers import controls, export, general, proof, review, tasks
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(name)
        return import_module(f"{__name__}.{name}")
