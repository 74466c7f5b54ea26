"""One reader for each known runner. A new one is a module here and a word in `_MODULES`."""

from importlib import import_module

from wrought_tui.evidence.parsers import OutputParser

_MODULES = ("pytest", "unittest", "jest", "vitest", "node", "go", "cargo", "mypy", "tsc", "ruff")

PARSERS: tuple[OutputParser, ...] = tuple(
    import_module(f"{__name__}.{name}").PARSER for name in _MODULES
)
