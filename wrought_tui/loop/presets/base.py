"""A preset is data over the one set of rules."""

from typing import NamedTuple


class Preset(NamedTuple):
    name: str
    task: str
    """What the agent is told at the start. May hold {subject}."""
    success: str
    """What it is told to report on a pass. May hold {iterations}."""
    wrought_name: str = ""
    """Its name in files, if wrought has it too. A pass then sets `review_pending`."""
    subject: str = ""
    """What SUBJECT is, if one is needed."""
    documents: str = ""
    """The folder of the documents that SUBJECT is one of."""
    log_heading: str = "Fix summary"
    budget: int | None = None
    """A default that `.wrought` does not change."""
    hard_cap: int | None = None
    has_redline: bool = True
    cites: bool = False
    """Graded on citations in the conversation, with no verifier and no file in the project."""
    asks_regression: bool = False
    generalizes: bool = False
    pass_heading: str = ""
    """Opens every message with this heading, the state, the hypothesis and the last result."""

    @property
    def stored_name(self) -> str:
        return self.wrought_name or self.name
