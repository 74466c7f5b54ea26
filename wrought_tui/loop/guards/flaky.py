"""Chance or the change: what reruns say of a test that both passes and fails."""

from collections.abc import Callable, Collection, Sequence
from enum import Enum, auto
from itertools import count
from math import comb
from typing import Literal, NamedTuple

from wrought_tui.loop.compare import names_every_failure
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop

MAX_RERUNS = 30
UNNAMED = "the verifier"
"""This stands for the tests of a runner that names none."""

_STEADY_RUNS = 3
_ODDS = 100

Side = Literal["new", "old"]
Rerun = Callable[[Side, Sequence[str]], Collection[str] | None]
"""Runs the tests again, and returns those that failed. None is no result, or no runs left."""


class Tally(NamedTuple):
    failed: int = 0
    passed: int = 0

    @property
    def runs(self) -> int:
        return self.failed + self.passed

    def add(self, *, failed: bool) -> "Tally":
        return Tally(self.failed + failed, self.passed + (not failed))


class _Finding(Enum):
    FLAKY = auto()
    BROKEN = auto()
    NEVER_AGAIN = auto()
    NO_MEASURE = auto()


def find_flaky(names: Sequence[str], alone: Rerun | None, together: Rerun) -> tuple[str, ...]:
    """Return which of these newly failing tests are not the change's fault."""
    findings = _settle(names, alone or together, Tally())
    if alone and _Finding.BROKEN not in findings.values():
        # A test may fail only among the others, or only without them.
        quiet = [name for name in names if findings[name] is _Finding.NEVER_AGAIN]
        again = together("new", quiet) if quiet else ()
        recurred = [name for name in quiet if again is None or name in again]
        unmeasured = [name for name in names if findings[name] is _Finding.NO_MEASURE]
        findings |= _settle(recurred, together, Tally(failed=1))
        findings |= _settle(unmeasured, together, Tally())
    return tuple(n for n in names if findings[n] in (_Finding.FLAKY, _Finding.NEVER_AGAIN))


def _settle(names: Sequence[str], rerun: Rerun, so_far: Tally) -> dict[str, _Finding]:
    tallies: dict[Side, dict[str, Tally]] = {
        "new": dict.fromkeys(names, so_far),
        "old": dict.fromkeys(names, Tally()),
    }
    while True:
        steps = {name: _choose_step(tallies["new"][name], tallies["old"][name]) for name in names}
        found = {name: step for name, step in steps.items() if isinstance(step, _Finding)}
        if len(found) == len(names) or _Finding.BROKEN in found.values():
            return dict.fromkeys(names, _Finding.BROKEN) | found
        side: Side = "new" if "new" in steps.values() else "old"
        asked = [name for name in names if steps[name] == side]
        if (failing := rerun(side, asked)) is None:
            is_first = side == "new" and tallies[side][asked[0]] == so_far
            return (
                dict.fromkeys(names, _Finding.NO_MEASURE if is_first else _Finding.BROKEN) | found
            )
        for name in asked:
            tallies[side][name] = tallies[side][name].add(failed=name in failing)


def _choose_step(new: Tally, old: Tally) -> Side | _Finding:
    """Return the side to run next, or the finding once there is one."""
    if new.runs < _STEADY_RUNS:
        return "new"
    if not new.failed:
        return _Finding.NEVER_AGAIN
    if old.failed and old.passed:
        return _Finding.FLAKY if new.passed else "new"
    if new.passed or old.runs < _STEADY_RUNS:
        return "old"
    return _Finding.NO_MEASURE if old.failed else _Finding.BROKEN


def tally_earlier(loop: Loop, name: str, *, tests_changed: bool) -> Tally:
    """Count what the baseline, and the run that reproduced the bug, saw of a test."""
    runs = [run for run in (loop.baseline, loop.reproduction) if run]
    failed = sum(name in list_failing(run) for run in runs)
    before = loop.baseline
    if not before:  # The agent's first tries stand in for it.
        tried = any(row.outcome == "fail" and row.step == "verifier" for row in loop.history)
        failed += tried and name in (loop.required_in("verifier").once_failing or (UNNAMED,))
    # After an edit to tests, it is no longer the same test that passed.
    is_alike = before and not tests_changed and (before.passed or names_every_failure(before))
    return Tally(failed, int(bool(is_alike and before and name not in list_failing(before))))


def list_failing(run: Run) -> tuple[str, ...]:
    return () if run.passed else run.report.failing or (UNNAMED,)


def is_steady_failure(old: Tally) -> bool:
    return old.failed >= _STEADY_RUNS and not old.passed


def count_passes_needed(old: Tally) -> int:
    """So many passes with the fix leave one chance in 100 that both sides are alike.

    This is Fisher's exact test. `old` must hold a failure.
    """
    ways = _ODDS * comb(old.runs, old.failed)
    return next(n for n in count(1) if comb(old.runs + n, old.failed) >= ways)


class Odds(NamedTuple):
    """The test that shows the fix is flaky, and this is how each side did."""

    name: str
    old: Tally
    new: Tally

    @property
    def tells_apart(self) -> bool:
        return not self.new.failed and self.new.passed >= count_passes_needed(self.old)

    def describe(self) -> str:
        return (
            f"{self.name} failed {self.old.failed} of {self.old.runs} runs without the fix, and "
            f"{self.new.failed} of {self.new.runs} with it"
        )
