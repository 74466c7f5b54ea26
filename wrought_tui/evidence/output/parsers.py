"""The interface between `read_output` and the parser of one runner."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple


class ParsedFailure(NamedTuple):
    name: str
    """The name is empty if no test itself failed, as with a compile or import error."""
    reason: str
    """The reason is in the runner's words, without stack frames or source lines."""
    place: str = ""
    """The place is shown in the excerpt, but is not part of the signature."""
    context: str = ""
    """The context is the failing source line or a hint. It too is only for the excerpt."""
    essence: str | None = None
    """Replaces `reason` in the signature, if the runner's verbosity changes the reason."""
    is_diagnostic: bool = False
    """The name is only a file, in which other errors may be."""


class ParsedOutput(NamedTuple):
    """One runner's share of the output. The counts mean the same as in a `TestReport`."""

    failures: Sequence[ParsedFailure] = ()
    passed_names: Sequence[str] = ()
    skipped_names: Sequence[str] = ()
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    ran: int | None = None
    result_line: str = ""
    rest: list[str] | None = None
    """Later parsers get only these lines, if the others just quote what a test printed."""


NO_TESTS = ParsedOutput(passed=0, failed=0, skipped=0, ran=0)


class OutputParser(NamedTuple):
    name: str
    clues: tuple[str, ...]
    """`read` is called only if the output holds one of these."""
    read: Callable[[list[str]], ParsedOutput | None]
    """Gets the whole output, and returns None if this runner wrote none of it."""
    runs_tests: bool = True
    """A checker, such as a linter, runs none."""
    has_unique_names: bool = False
    """A name that fails twice in one run is still one test."""


def add_up(counts: Iterable[int | None]) -> int | None:
    """One unknown part makes the sum unknown."""
    parts = list(counts)
    return sum(filter(None, parts)) if parts and None not in parts else None
