"""One reader for each known runner. A new one is a module here and a word in `_MODULES`."""

from importlib import import_module

from wrought_tui.evidence.report import Reader

_MODULES = ("pytest", "unittest", "jest", "vitest", "node", "go", "cargo", "mypy", "tsc", "ruff")

READERS: tuple[Reader, ...] = tuple(import_module(f"{__name__}.{name}").READER for name in _MODULES)
