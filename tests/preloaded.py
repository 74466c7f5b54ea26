"""What the fork server does once, so that no forked command has to."""

import ctypes  # noqa: F401
import gc
import pkgutil
import tomllib  # noqa: F401
from importlib import import_module

import psutil  # noqa: F401
import wakepy  # noqa: F401

import wrought_tui

# The interface is large, and would slow every fork.
_LEFT_OUT = ("wrought_tui.dashboard", "wrought_tui.demo")


def _import_modules(package):
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if found.name not in _LEFT_OUT and not found.name.endswith("__main__"):
            module = import_module(found.name)
            if found.ispkg:
                _import_modules(module)


_import_modules(wrought_tui)
gc.freeze()
