"""A preset is a kind of loop. It is only data: all presets share one set of rules."""

from typing import Literal, NamedTuple

from wrought_tui.loop.citations import CITATIONS_NEEDED, CONCLUSION


class Grading(NamedTuple):
    """A grading describes a grader to the rules and the screens. `engine/grading` runs it."""

    name: Literal["command", "citations"]
    runs_commands: bool
    """Such a loop has a verifier, checkpoints and files in the project."""
    items: str
    running: str
    verified: str
    no_items: str


COMMAND = Grading(
    "command",
    runs_commands=True,
    items="Tests",
    running="The verifier is running.",
    verified="Passed",
    no_items="No run has named a failing test. The Log tab has the output.",
)
CITATIONS = Grading(
    "citations",
    runs_commands=False,
    items="Citations",
    running="Checking the citations.",
    verified="Citations verified",
    no_items="Nothing has been cited yet.",
)


class Preset(NamedTuple):
    name: str
    task: str
    """The agent is told this at the start. It may hold {subject}."""
    success: str
    """The agent reports this after a pass. It may hold {iterations}."""
    grading: Grading = COMMAND
    wrought_name: str = ""
    """Files use this name if wrought has the preset too. A pass then sets `review_pending`."""
    subject: str = ""
    """What SUBJECT is, if one is needed."""
    documents: str = ""
    """SUBJECT is one of the documents in this folder."""
    log_heading: str = "Fix summary"
    budget: int | None = None
    """This default outranks the one in `.wrought`."""
    hard_cap: int | None = None
    has_redline: bool = True
    asks_regression: bool = False
    asks_for_test: bool = False
    generalizes: bool = False
    heading: str = ""
    """Every message opens with this heading, the state, the hypothesis and the last result."""

    @property
    def stored_name(self) -> str:
        return self.wrought_name or self.name


_ALL = (
    Preset(
        name="rca-fix",
        wrought_name="wrought-rca-fix",
        subject="RCA report",
        asks_for_test=True,
        documents="docs/RCAs",
        task="Read the whole RCA report at {subject}, then apply the fix that it describes. "
        "Make no redesign and add no new features.",
        success="the RCA fix was applied and verified after {iterations}",
    ),
    Preset(
        name="implement",
        wrought_name="wrought-implement",
        subject="plan",
        asks_for_test=True,
        documents="docs/plans",
        log_heading="Implementation summary",
        task="Read the whole plan at {subject}, then implement it as written. "
        "Make no redesign and add no features beyond the plan.",
        success="the plan was implemented and verified after {iterations}",
    ),
    Preset(
        name="debug",
        subject="symptom",
        asks_for_test=True,
        budget=3,
        has_redline=False,
        asks_regression=True,
        generalizes=True,
        heading="Debug Pass",
        task="Debug this symptom: {subject}\n"
        "Each iteration is Investigate, Fix, Verify, Regression. You investigate and make the "
        "smallest fix that follows from what you found; the other two run when you stop. "
        'End each iteration with a line "Hypothesis: ..." that names the cause you acted on.',
        success="the bug was fixed and verified after {iterations}",
    ),
    Preset(
        name="test-fix",
        task="Make the verifier pass by fixing the cause of its failures. {subject}",
        success="the failing tests were fixed and verified after {iterations}",
    ),
    Preset(
        name="investigate",
        grading=CITATIONS,
        subject="ticket key or question",
        log_heading="Investigation notes",
        budget=10,
        hard_cap=10,
        has_redline=False,
        task="Investigate: {subject}\n"
        "The deliverable is a hypothesis, not a fix: change no files. Write it under a "
        f"`Hypothesis` heading, with at least {CITATIONS_NEEDED} distinct citations: a "
        "path:line, a commit SHA, or a ticket key, URL or test result that a tool showed you. "
        "Each is checked when you stop. When the evidence is enough, and only then, say: "
        f"{CONCLUSION}.",
        success="the hypothesis stands on checked citations after {iterations}",
    ),
)
PRESETS = {preset.name: preset for preset in _ALL}


def find_preset(name: str) -> Preset:
    """Models write wrought's state files, so an unknown name means the usual fix loop."""
    return PRESETS.get(name.removeprefix("wrought-"), _ALL[0])
