"""The evidence of an investigation."""

from typing import Literal, NamedTuple

from wrought_tui.loop.record import Record

CITATIONS_NEEDED = 3
CONCLUSION = "I have enough to write up findings"


class Citation(Record):
    text: str
    kind: Literal["file", "commit", "ticket", "url", "test"]
    verdict: Literal["valid", "invalid", "unchecked"]
    detail: str = ""
    """The cited line if the citation is valid, else why it does not count."""


class CitationReport(Record):
    """The report says how far an investigation has come."""

    hypothesis: str = ""
    citations: tuple[Citation, ...] = ()
    concluded: bool = False
    """The agent has said CONCLUSION, and meant it."""

    @property
    def valid_citations(self) -> int:
        return sum(citation.verdict == "valid" for citation in self.citations)

    def describe_gaps(self, *, last_cycle: bool) -> str:
        """Say what the investigation still lacks, as a clause. Return "" if it passes."""
        gaps = [] if self.hypothesis else ["a hypothesis"]
        if (short := CITATIONS_NEEDED - self.valid_citations) > 0:
            gaps.append(f"{short} of {CITATIONS_NEEDED} valid citations")
        if not self.concluded and (gaps or not last_cycle):
            gaps.append(f'the sentence "{CONCLUSION}"')
        return f"still missing: {', '.join(gaps)}" if gaps else ""


class ToolCall(NamedTuple):
    input: str
    output: str


class Conversation(NamedTuple):
    """A conversation is a session's text, oldest first, without what hooks put there."""

    prompts: tuple[str, ...] = ()
    replies: tuple[str, ...] = ()
    tool_calls: tuple[ToolCall, ...] | None = None
    """This is None if the transcript can't be read, which leaves some citations unchecked."""
