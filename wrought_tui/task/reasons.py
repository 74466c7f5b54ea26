"""Why a task stands where it does, when its loop can't say. `messages.py` puts each into words.

A `message` is another program's text, or an error's. It is shown, and never read by code.
"""

from enum import Enum, auto
from typing import Annotated, Literal

from pydantic import Field

from wrought_tui.loop.record import LazyRecord
from wrought_tui.loop.results import Step
from wrought_tui.task.spec import Allow

# At work.


class Busy(LazyRecord):
    kind: Literal["busy"] = "busy"
    step: Literal[
        "worktree",
        "setup",
        "baseline",
        "turn",
        "merge",
        "commit",
        "tests",
        "others",
        "pull request",
    ]


class DryRun(LazyRecord):
    kind: Literal["dry run"] = "dry run"


class RunInterrupted(LazyRecord):
    kind: Literal["interrupted"] = "interrupted"


class AgentCrashed(LazyRecord):
    kind: Literal["agent crashed"] = "agent crashed"
    message: str


class OutOfTime(LazyRecord):
    kind: Literal["out of time"] = "out of time"
    deadline: float


class OutOfMoney(LazyRecord):
    kind: Literal["out of money"] = "out of money"
    spent: float
    limit: float


class UsageLimit(LazyRecord):
    kind: Literal["usage limit"] = "usage limit"
    until: float
    outlasts_run: bool = False


class LoginFailed(LazyRecord):
    kind: Literal["login failed"] = "login failed"
    message: str


class BillingFailed(LazyRecord):
    kind: Literal["billing failed"] = "billing failed"
    message: str


# Blocked: `setup`, git or the baseline failed in its worker.


class Fault(LazyRecord):
    kind: Literal["fault"] = "fault"
    message: str


class NeedsAllow(LazyRecord):
    """The baseline keeps failing only when it is confined."""

    kind: Literal["needs allow"] = "needs allow"
    step: Step
    tests: tuple[str, ...] = ()
    allow: Allow | None = None
    """What it has and what it lacks, or None if nothing that was tried has helped."""
    is_for_config: bool = False


class NeedsSetup(LazyRecord):
    """The baseline misses packages that only the checkout has installed."""

    kind: Literal["needs setup"] = "needs setup"
    step: Step
    setup: str


# Rejected: its change does not fit HEAD, or the tasks before it.


class Conflict(LazyRecord):
    kind: Literal["conflict"] = "conflict"
    paths: tuple[str, ...]
    tasks: tuple[str, ...] = ()
    """These unlanded tasks changed those files before it."""


class TestsFail(LazyRecord):
    kind: Literal["tests fail"] = "tests fail"
    verdict: str
    tests: tuple[str, ...] = ()
    output: str = ""
    broken_task: str = ""
    """The failing verifier is this other task's."""
    command: str = ""
    omitted: tuple[str, ...] = ()
    """Files that were there when it passed, and that no commit can hold."""


class HookRefused(LazyRecord):
    kind: Literal["hook refused"] = "hook refused"
    output: str
    log: str = ""


class HookBlocked(LazyRecord):
    """No change would get past the hooks, so no agent can help."""

    kind: Literal["hook blocked"] = "hook blocked"
    why: Literal["cannot start", "refuses all", "hangs"]
    output: str = ""
    log: str = ""
    allow: Allow | None = None
    """What the hooks seem to lack."""


class AltersTests(LazyRecord):
    """Its redo removed or changed these tests of an earlier task."""

    kind: Literal["alters tests"] = "alters tests"
    tests: tuple[str, ...]


# Resting: it did not land, through no fault of its change.


class Obstacle(LazyRecord):
    kind: Literal["obstacle"] = "obstacle"
    message: str


class WaitsFor(LazyRecord):
    kind: Literal["waits for"] = "waits for"
    task: str
    why: Literal["landing", "redo"]


# Finished.


class Committed(LazyRecord):
    kind: Literal["committed"] = "committed"
    target: str
    commit: str


class PullRequest(LazyRecord):
    kind: Literal["pull request"] = "pull request"
    address: str


class NothingToLand(LazyRecord):
    kind: Literal["nothing to land"] = "nothing to land"
    why: Literal["investigation", "same change", "merged"]


class Saved(LazyRecord):
    kind: Literal["saved"] = "saved"
    ref: str


class Remark(LazyRecord):
    """A reason that 0.2 stored as a sentence."""

    kind: Literal["remark"] = "remark"
    message: str
    output: str = ""


Cap = OutOfTime | OutOfMoney | UsageLimit | LoginFailed | BillingFailed
Blockage = Fault | NeedsAllow | NeedsSetup
Rejection = Conflict | TestsFail | HookRefused | HookBlocked | AltersTests
Delay = Obstacle | WaitsFor
Outcome = Committed | PullRequest | NothingToLand
AtWork = Busy | DryRun | RunInterrupted | AgentCrashed | Cap
Reason = Annotated[
    AtWork | Blockage | Rejection | Delay | Outcome | Saved | Remark,
    Field(discriminator="kind"),
]


class Loss(Enum):
    """What has gone with no event to say so. It is found by looking, and never stored."""

    WORKTREE = auto()
    LOOP = auto()
    WORKER = auto()
    RUN = auto()
