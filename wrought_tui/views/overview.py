"""An overview gives each loop or task one row: where it stands, and one sentence on why."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Literal, NamedTuple

from wrought_tui.loop.guards.second_tests import describe_second_tests
from wrought_tui.loop.phases import GRADING, Phase, Status
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop
from wrought_tui.system.masking import mask
from wrought_tui.task.state import TaskState
from wrought_tui.text import one_line, pluralize, to_sentence
from wrought_tui.views.status import LoopView
from wrought_tui.views.tasks import TaskView

MOST_RUNS_SHOWN = 6
_USUAL_BRANCHES = ("", "main", "master", "trunk", "develop")


class Group(StrEnum):
    """The groups say what the operator must do, most urgent first."""

    NEEDS_YOU = "needs you"
    READY = "ready to land"
    PASSED = "passed, not yet ready"
    WORKING = "working"
    QUEUED = "queued"
    FINISHED = "finished"


class Standing(NamedTuple):
    """A standing has a glyph and a word, so that colour is never needed."""

    glyph: str
    word: str
    tone: Literal["good", "bad", "doubt", "busy", "checking", "muted"]


STATUS_STANDINGS = {
    Status.RUNNING: Standing("●", "running", "busy"),
    Status.VERIFYING: Standing("◐", "verifying", "checking"),
    Status.PAUSED: Standing("‖", "paused", "doubt"),
    Status.REDLINE: Standing("▲", "redline", "bad"),
    Status.PASSED: Standing("✓", "passed", "good"),
    Status.EXHAUSTED: Standing("✗", "exhausted", "bad"),
    Status.CANCELLED: Standing("⊘", "cancelled", "muted"),
}
PROOF_STANDINGS = {
    Proof.PROVEN: Standing("✓", "proven", "good"),
    Proof.UNPROVEN: Standing("?", "UNPROVEN", "doubt"),
    Proof.ACCEPTED: Standing("◆", "accepted", "busy"),
    Proof.UNCHECKED: Standing("◇", "unchecked", "muted"),
}
_TASK_STANDINGS = {
    TaskState.QUEUED: Standing("○", "queued", "muted"),
    TaskState.PREPARING: Standing("◐", "preparing", "checking"),
    TaskState.BLOCKED: Standing("■", "blocked", "bad"),
    TaskState.LANDED: Standing("↓", "landed", "muted"),
    TaskState.DISCARDED: Standing("⊘", "discarded", "muted"),
}
_STALE = Standing("!", "stale", "doubt")


class Row(NamedTuple):
    name: str
    group: Group
    standing: Standing
    why: str
    runs: str = ""
    """This has one glyph for each run."""
    started_at: str = ""
    ended_at: str = ""
    cost_usd: float | None = None
    lines: str = ""
    sums_up_pass: bool = False
    """Then `why` only adds to the standing's word and the lines."""

    def explain(self, *, with_word: bool = True) -> str:
        parts = (self.standing.word.capitalize() * with_word, self.why, self.lines)
        return " · ".join(filter(None, parts)) if self.sums_up_pass else self.why


def summarize_loop(view: LoopView) -> Row:
    loop = view.loop
    group = Group.WORKING if loop.active else Group.FINISHED
    change = loop.last_run and loop.last_run.whole_change
    return Row(
        name_loop(loop),
        Group.NEEDS_YOU if view.needs_operator else group,
        find_standing(view),
        one_line(mask(_explain(view)), 400),
        _draw_runs(loop),
        loop.started_at,
        loop.ended_at,
        view.cost_usd,
        f"+{change[0]} −{change[1]}" if change else "",
        _sums_up_pass(loop) and not view.edited,
    )


def summarize_task(found: TaskView) -> Row:
    task, state = found.task, found.state
    if found.view:
        row = summarize_loop(found.view)
    else:
        row = Row(task.name, Group.FINISHED, _STALE, "", started_at=task.created_at)
    standing = _TASK_STANDINGS.get(state, row.standing)
    if found.is_landing:
        standing = Standing("◐", "landing", "checking")
    elif found.is_rehearsing:
        standing = Standing("◐", "rehearsing", "checking")
    elif found.loss:
        standing = _STALE
    elif task.state is TaskState.CANCELLED:
        standing = STATUS_STANDINGS[Status.CANCELLED]
    elif state is TaskState.WORKING and task.reason:
        standing = Standing("◷", "held", "doubt")
    if found.own_reason:
        row = row._replace(why=found.own_reason, sums_up_pass=False)
    elif found.may_land and not found.is_ready:
        lack = "HEAD has moved since its rehearsal" if found.is_rehearsed else "not rehearsed"
        row = row._replace(why=" · ".join(filter(None, (row.why, lack))))
    elif found.denials:
        row = row._replace(why=f"{row.why.rstrip('.')} · {found.denials}")
    why = one_line(mask(row.why), 400)
    return row._replace(group=_choose_group(found, row), standing=standing, why=why)


def _choose_group(found: TaskView, row: Row) -> Group:
    if found.needs_operator:
        return Group.NEEDS_YOU
    if found.is_ready or found.is_landing:
        return Group.READY
    if found.may_land:
        return Group.PASSED
    if found.state is TaskState.QUEUED and not found.is_owned:
        return Group.QUEUED
    is_coming = found.state in (TaskState.QUEUED, TaskState.PREPARING)
    return Group.WORKING if is_coming else row.group


def name_loop(loop: Loop) -> str:
    """A loop with no subject is named after its branch, or else its failing test."""
    if loop.task or loop.finding_id != loop.preset.name:
        return one_line(loop.task or loop.finding_id, 60)
    if loop.branch not in _USUAL_BRANCHES:
        return one_line(loop.branch, 60)
    failing = (name for tests in loop.required_tests.values() for name in tests.once_failing)
    return one_line(shorten_test(next(failing, loop.finding_id)), 60)


def find_standing(view: LoopView) -> Standing:
    loop = view.loop
    if loop.untrusted and loop.active:
        return Standing("!", "untrusted", "doubt")
    if view.stale and loop.status is Status.RUNNING:
        return _STALE
    if loop.rewound:
        return Standing("↶", "rewound", "muted")
    if view.edited and loop.proof is not Proof.UNPROVEN:
        return Standing("≠", "changed", "doubt")
    if loop.alert == "waiting":
        return Standing("!", "waiting", "doubt")
    return PROOF_STANDINGS[loop.proof] if loop.proof else STATUS_STANDINGS[loop.status]


def count_groups(rows: Iterable[Row]) -> dict[Group, int]:
    groups = [row.group for row in rows]
    return {group: groups.count(group) for group in Group if group in groups}


def format_totals(rows: list[Row]) -> dict[Group, str]:
    counts = count_groups(rows)
    needs = "needs you" if counts.get(Group.NEEDS_YOU) == 1 else "need you"
    words = {Group.NEEDS_YOU: needs, Group.READY: "ready", Group.PASSED: "not yet ready"}
    return {group: f"{count} {words.get(group, group.value)}" for group, count in counts.items()}


def format_cost(rows: Iterable[Row]) -> str:
    """Return the known costs together, or "" if none is known."""
    costs = [row.cost_usd for row in rows if row.cost_usd is not None]
    return f"${sum(costs):.2f}" if costs else ""


def describe_regression(loop: Loop) -> str:
    if loop.lacks_regression:
        return "none, so only the verifier's tests run"
    command = one_line(mask(loop.regression_command), 1000)
    note = " (derived from the verifier; known failures are ignored)"
    return command + note if command and loop.regression_derived else command


def announce_regression(loop: Loop) -> str:
    """Return the line that shows the default at the start, or "" if there is nothing to show."""
    text = describe_regression(loop) if loop.regression_derived else ""
    return text and f"Regression check: {text}"


def _sums_up_pass(loop: Loop) -> bool:
    return bool(loop.last_run and not loop.rewound and loop.proof not in (None, Proof.UNPROVEN))


def _explain(view: LoopView) -> str:
    loop, run = view.loop, view.loop.last_run
    if view.stale and loop.status is Status.RUNNING:
        return to_sentence(view.stale)
    if loop.rewound:
        return "It passed, but a rewind has taken its fix away."
    if loop.proof is Proof.UNPROVEN:
        return loop.doubts[0] if loop.doubts else loop.reason
    if view.edited:
        return view.edits
    if _sums_up_pass(loop):
        shown = "new test" if loop.lacks_test else _describe_progress(loop, 0)
        if loop.mended_tests:
            shown = f"{pluralize(len(loop.mended_tests), 'old failure')} mended"
        limit = "only the verifier's tests ran" if loop.lacks_regression else ""
        return " · ".join(filter(None, (shown, _count_second_tests(loop), limit)))
    is_undecided = loop.phase is Phase.OFFERED and not (
        loop.escalation.outcome or loop.escalation.reruns
    )
    if is_undecided and run and run.outcome != "refused" and not loop.changed_nothing:
        times = sum(row.signature == run.report.signature for row in loop.history)
        names = ", ".join(map(shorten_test, run.report.failing[:3]))
        return f"Same failure {times} times: {names}" if names else loop.reason
    if loop.question:
        return f"“{loop.question}”"
    if loop.phase is Phase.WORKING and not (loop.session.waiting or loop.generalizing):
        if run and run.outcome == "refused":
            return f"Refused: {run.cause}"
        return _describe_progress(loop, run.report.failed if run else None) or loop.reason
    return loop.reason


def _count_second_tests(loop: Loop) -> str:
    if not (found := loop.second_tests):
        return ""
    if found.failed:
        return describe_second_tests(found)
    return pluralize(found.passed, "second test") if found.passed else "no second tests"


def _describe_progress(loop: Loop, now: int | None) -> str:
    before = loop.baseline and loop.baseline.report.failed
    if not before:
        return ""
    return f"{before} failing" if now in (None, before) else f"{before} failing → {now}"


def _draw_runs(loop: Loop) -> str:
    # Only the last pass can have ended the loop. Any other was not taken as it stood.
    glyphs = [("?" if row.result == "pass" else "✗") for row in loop.attempts]
    if glyphs and loop.phase is Phase.PASSED:
        glyphs[-1] = PROOF_STANDINGS[loop.proof or Proof.PROVEN].glyph
    glyphs += ["◐"] if loop.phase in GRADING else []
    return "".join(
        glyphs if len(glyphs) <= MOST_RUNS_SHOWN else ["…", *glyphs[1 - MOST_RUNS_SHOWN :]]
    )


def shorten_test(name: str) -> str:
    """Return the test's own name, without its file, class or suite."""
    return re.sub(r"^(\w+\.)+(?=test)", "", name.rpartition("::")[2].rpartition(" > ")[2])
