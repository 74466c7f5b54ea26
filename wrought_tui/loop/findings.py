"""What the evidence readers find, in the shape that the rules and the files use."""

from typing import Literal, NamedTuple

from wrought_tui.loop.record import Record

MAX_REMEMBERED_NAMES = 2000
CITATIONS_NEEDED = 3
CONCLUSION = "I have enough to write up findings"


class TestResult(Record):
    name: str
    """A test's name, the same from run to run. For a checker, the file."""
    reason: str = ""


class TestReport(Record):
    """What one command's output says. A count is None where the output leaves doubt."""

    runner: str = "unknown"
    signature: str = ""
    failures: tuple[TestResult, ...] = ()
    skipped_names: tuple[str, ...] = ()
    """Tests that the output names as skipped, to do or expected to fail."""
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    ran: int | None = None
    """Tests that really ran. None for checkers and for a suite that failed to load."""
    excerpt: str = ""
    result_line: str = ""

    @property
    def failing(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(failure.name for failure in self.failures))


class RequiredTests(Record):
    """What failing runs have shown to exist, and a passing run must therefore cover."""

    runner: str = "unknown"
    ran: int | None = None
    skipped: int | None = None
    once_failing: tuple[str, ...] = ()

    def after(self, failed: TestReport) -> "RequiredTests":
        names = tuple(dict.fromkeys(self.once_failing + failed.failing))
        # A run that reached no test says nothing about how many there are.
        ran = failed.ran or self.ran
        runner = failed.runner if failed.failures else self.runner
        # The fewest, so that a skip which arrives while another test still fails is seen too.
        skipped = min((n for n in (failed.skipped, self.skipped) if n is not None), default=None)
        kept = names[:MAX_REMEMBERED_NAMES]
        return RequiredTests(runner=runner, ran=ran, skipped=skipped, once_failing=kept)


class Citation(Record):
    text: str
    kind: Literal["file", "commit", "ticket", "url", "test"]
    verdict: Literal["valid", "invalid", "unchecked"]
    detail: str = ""
    """The cited line if valid, else why it does not count."""


class CitationReport(Record):
    """How far an investigation has come."""

    hypothesis: str = ""
    citations: tuple[Citation, ...] = ()
    concluded: bool = False
    """The agent has said CONCLUSION, and meant it."""

    @property
    def valid_citations(self) -> int:
        return sum(citation.verdict == "valid" for citation in self.citations)

    @property
    def supported(self) -> bool:
        return bool(self.hypothesis) and self.valid_citations >= CITATIONS_NEEDED


class ToolCall(NamedTuple):
    input: str
    output: str


class Conversation(NamedTuple):
    """A session's text, oldest first, without anything that a hook put there."""

    prompts: tuple[str, ...] = ()
    replies: tuple[str, ...] = ()
    tool_calls: tuple[ToolCall, ...] | None = None
    """None where the transcript can't be read, which leaves some citations unchecked."""
