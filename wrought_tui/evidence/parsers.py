"""The interface between `read_output` and the reader of one runner."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class ParsedFailure(NamedTuple):
    name: str
    """Empty where no test itself failed, as with a compile or import error."""
    reason: str
    """Why, in the runner's words, without stack frames or source lines."""
    place: str = ""
    """Shown in the excerpt, but no part of the signature."""
    context: str = ""
    """Likewise: the failing source line, or a hint."""
    essence: str | None = None
    """Stands for `reason` in the signature, where the runner's verbosity changes the reason."""


class ParsedOutput(NamedTuple):
    """One runner's share of the output. The counts mean what they do in a `Reading`."""

    problems: Sequence[ParsedFailure] = ()
    passed_names: Sequence[str] = ()
    skipped_names: Sequence[str] = ()
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    ran: int | None = None
    result_line: str = ""
    rest: list[str] | None = None
    """The lines that later readers get, if some only quote what a test printed."""


class OutputParser(NamedTuple):
    name: str
    clues: tuple[str, ...]
    """The output holds one of these, or `read` is not worth calling."""
    read: Callable[[list[str]], ParsedOutput | None]
    """Gets the whole output, other tools' lines included. None if this runner wrote none of it."""
    search_term: Callable[[str], str | None] | None = None
    """From a test's name to text in its source. Checkers, which run no tests, have none."""

    @property
    def runs_tests(self) -> bool:
        return self.search_term is not None
