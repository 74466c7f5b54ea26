"""A run's proof, whether it is over or still under way."""

import re
from typing import NamedTuple

from wrought_tui.dashboard.model.timeline import TimelineItem, read_run
from wrought_tui.loop.fields import MAX_REPEATS
from wrought_tui.loop.guards.proof import name_folder
from wrought_tui.loop.messages.to_operator import CHECK_MARKS
from wrought_tui.loop.proof import CHECK_TITLES, Check, Proof
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.store.second_tests import SECOND_TESTS, Failure
from wrought_tui.views import second_tests
from wrought_tui.views.status import LoopView

_MARKS = {"running": "◐", "waiting": "○"} | CHECK_MARKS


class CheckRow(NamedTuple):
    state: str
    """The check's result, or else "running" or "waiting"."""
    title: str
    detail: str
    folder: str = ""
    """The check's log is in this folder, within the run's capsule."""

    @property
    def glyph(self) -> str:
        return _MARKS[self.state]

    @property
    def label(self) -> str:
        return f"{self.glyph} {self.title}"


def is_proving(loop: Loop) -> bool:
    return bool(loop.activity and loop.activity.step in CHECK_TITLES)


def is_final_pass(view: LoopView, item: TimelineItem) -> bool:
    """Return True if the loop ended on this run."""
    loop = view.loop
    if not (loop.proof and loop.attempts and item.row):
        return False
    # Edits made in Generalize are proven again, and the last iteration is then not the last word.
    same_files = loop.last_run is None or loop.last_run.tree == item.row.tree
    return same_files and (item.kind == "generalize" or item.row == loop.attempts[-1])


def find_run(view: LoopView, item: TimelineItem) -> Run | None:
    """The state holds the final pass, so its proof outlives its capsule."""
    return (view.loop.last_run if is_final_pass(view, item) else None) or read_run(view, item)


def find_standing(view: LoopView, item: TimelineItem) -> Proof | None:
    """Return how much this run's pass is worth, or None if it is no pass of the agent's."""
    if not (item.row and item.row.result == "pass" and view.loop.has_verifier):
        return None
    if item.kind not in ("iteration", "generalize"):
        return None
    if is_final_pass(view, item):
        return view.loop.proof
    run = read_run(view, item)
    return run.proof.outcome if run and run.proof else Proof.UNCHECKED


def list_doubts(view: LoopView, item: TimelineItem) -> tuple[str, ...]:
    """A refusal has none: its cause says it all, and its doubts would only say it again."""
    if is_final_pass(view, item):
        return view.loop.doubts
    run = read_run(view, item)
    return run.proof.all_doubts if run and run.proof and run.passed else ()


def list_check_rows(view: LoopView, item: TimelineItem) -> list[CheckRow]:
    if item.row is None:
        return list_running_checks(view)
    run = find_run(view, item)
    if not (run and run.proof):
        return []
    counts = run.proof.second_tests
    has_log = counts and (counts.ran or counts.set_aside) and _has_latest_second_tests(view, item)
    return [
        _make_row(check.replace(folder=SECOND_TESTS if has_log else ""))
        if check.name == "second_tests"
        else _make_row(check)
        for check in run.proof.checks
    ]


def list_second_failures(view: LoopView, item: TimelineItem) -> tuple[Failure, ...]:
    """An earlier run still has the one that the agent was shown."""
    if _has_latest_second_tests(view, item) and (failures := second_tests.list_failures(view)):
        return failures
    run = find_run(view, item)
    if not (run and run.proof and run.proof.second_tests and run.proof.second_tests.is_shown):
        return ()
    shown = run.report.excerpt
    return tuple(
        Failure(name=f.name, reason=f.reason, path="", source=shown.removesuffix(f.reason).rstrip())
        for f in run.report.failures
    )


def _has_latest_second_tests(view: LoopView, item: TimelineItem) -> bool:
    """Each run of them replaces the log and the failures of the one before."""
    is_last = is_final_pass(view, item) or item.row in view.loop.attempts[-1:]
    return is_last and not second_tests.are_running(view)


def list_running_checks(view: LoopView) -> list[CheckRow]:
    """List all the checks of a proof under way: done, running and still to come."""
    loop = view.loop
    if not (loop.activity and is_proving(loop)):
        return []
    done = {check.name: check for check in loop.activity.checks}
    rows = []
    for name, title in CHECK_TITLES.items():
        if name == loop.activity.step:
            rows.append(CheckRow("running", title, "running", find_running_folder(loop)))
        elif name in done:
            rows.append(_make_row(done[name]))
        elif name != "second_tests" or second_tests.are_expected(view):
            rows.append(CheckRow("waiting", title, "to come"))
    return rows


def find_running_folder(loop: Loop) -> str:
    """Return the folder of the check that is running, or ""."""
    if not (loop.activity and loop.activity.step in CHECK_TITLES):
        return ""
    if loop.activity.step == "second_tests":
        return SECOND_TESTS
    # Only a repeat runs more than once, and the state names the folder of the last one.
    name, done = loop.activity.step, {check.folder for check in loop.activity.checks}
    last = next((n for n in range(1, MAX_REPEATS) if name_folder(name, n) in done), 0)
    return name_folder(name, last + 1)


def _make_row(check: Check) -> CheckRow:
    # The folder's name comes from a file that the agent can write.
    folder = check.folder if re.fullmatch(r"[a-z0-9-]{1,40}", check.folder) else ""
    return CheckRow(check.result, CHECK_TITLES[check.name], _explain_result(check), folder)


def _explain_result(check: Check) -> str:
    """Say what should have happened, since one check holds by failing."""
    if check.passed is None:
        return check.detail
    verb, opposite = ("passes", "fail") if check.passed else ("fails", "pass")
    expectation = "as it should" if check.result == "held" else f"but should {opposite}"
    return f"{verb}, {expectation}: {check.totals}"
