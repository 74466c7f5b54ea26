"""A parser for each known runner. To add one, list it in `PARSERS`."""

from wrought_tui.evidence.output.runners import cargo, go, nextest, node, pytest, unittest
from wrought_tui.evidence.output.runners.checkers import ESLINT, MYPY, PYRIGHT, RUFF, TSC
from wrought_tui.evidence.output.runners.javascript import JEST, VITEST

_SUITES = (pytest.PARSER, unittest.PARSER, JEST, VITEST, node.PARSER, go.PARSER)
PARSERS = (nextest.PARSER, *_SUITES, cargo.PARSER, MYPY, TSC, RUFF, ESLINT, PYRIGHT)
