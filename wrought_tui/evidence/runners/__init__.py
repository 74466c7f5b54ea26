"""This package has a parser for each known runner. To add one, list it in `PARSERS`."""

from wrought_tui.evidence.runners import cargo, go, node, pytest, unittest
from wrought_tui.evidence.runners.checkers import MYPY, RUFF, TSC
from wrought_tui.evidence.runners.javascript import JEST, VITEST

_SUITES = (pytest.PARSER, unittest.PARSER, JEST, VITEST, node.PARSER, go.PARSER, cargo.PARSER)
PARSERS = (*_SUITES, MYPY, TSC, RUFF)
