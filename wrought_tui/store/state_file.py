"""Others write the state file too, so this module reads it as a claim and not as the truth."""

import hashlib
from typing import Any

from wrought_tui.errors import UserError
from wrought_tui.loop.events import Cancel
from wrought_tui.loop.machine import step
from wrought_tui.loop.messages.to_operator import UNTRUSTED
from wrought_tui.loop.phases import SPENT, Phase
from wrought_tui.loop.results import RequiredTests
from wrought_tui.loop.rules.helpers import set_working
from wrought_tui.loop.session import Delivery, Session
from wrought_tui.loop.state import Loop
from wrought_tui.store import schema
from wrought_tui.text import join_names, pluralize
from wrought_tui.times import parse_time

_NO_EVIDENCE = "The state file claims a pass that this engine did not record."
_FOREIGN_HISTORY = (
    "Another hook, or an edit, wrote to the loop's history. If wrought's own Stop hook is still "
    "registered, `wrought-tui init` can replace it."
)


def adopt(data: object, *, afresh: bool = False) -> Loop:
    """Make a loop from a state file that the engine has no copy of.

    `afresh` is for a file that replaces a known loop: only its wrought keys count, and no history.
    """
    if not isinstance(data, dict):
        return schema.parse_loop(data)
    active = schema.read_active(data)
    if "format" in data and not afresh:
        loop = schema.parse_loop(data)
        if "status" in data and loop.active == active:
            # Only a run of our own may say that the loop has passed.
            return loop.replace(last_run=None) if active and loop.generalizing else loop
    kept = {key: data[key] for key in (*schema.WROUGHT_KEYS, "format") if key in data}
    if afresh:
        kept |= {"history": [], "current_iteration": 0, "review_pending": None}
    loop = schema.parse_loop(kept | schema.select_other_keys(data))
    if active and not loop.verifier_command.strip():
        raise UserError("`verifier_command` is missing")
    if not loop.preset.grading.runs_commands:
        raise UserError("an investigation has no state file in the project")
    owner = "" if afresh else str(data.get("session_id")).strip()
    name = f"{loop.finding_id}\n{parse_time(loop.started_at) or loop.started_at}"
    loop = loop.replace(
        loop_id=hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8], started_by="hand"
    ).with_session(id=None if owner.lower() in ("", "null", "none") else owner)
    return set_working(loop) if active else _infer_ending(loop)


def _infer_ending(loop: Loop) -> Loop:
    """wrought stores no status, and its races can leave any row after a cancelled one."""
    results = [row.result for row in loop.history]
    loop = loop.replace(ended_at=loop.history[-1].timestamp if loop.history else loop.started_at)
    spent = pluralize(loop.current_iteration, "iteration")
    if "cancelled" not in results and results[-1:] == ["pass"]:
        return loop.enter(Phase.PASSED, f"Passed after {spent}, as wrought recorded it.")
    if "cancelled" not in results and not loop.budget_left:
        return loop.enter(Phase.EXHAUSTED, f"{spent} spent with no pass, as wrought recorded it.")
    return loop.enter(Phase.CANCELLED, f"Cancelled after {spent}.")


def distrust(loop: Loop) -> Loop:
    """Drop everything that could steer a session or a process."""
    loop = loop.replace(untrusted=True, session=Session(), delivery=Delivery(), environment={})
    return loop.enter(Phase.PAUSED, UNTRUSTED) if loop.active else loop


def void_pass(loop: Loop) -> Loop:
    loop = loop.enter(Phase.CANCELLED, _NO_EVIDENCE, review_pending=None)
    return loop.with_warnings(_NO_EVIDENCE)


def starts_anew(loop: Loop, data: dict[str, Any]) -> bool:
    claimed = data.get("started_at")
    if not claimed or claimed == loop.started_at:
        return False
    moment = parse_time(str(claimed))
    return moment is None or moment != parse_time(loop.started_at)


def apply_edit(loop: Loop, data: dict[str, Any], now: str) -> Loop:
    """Take from an edited state file what it may say, and warn about the rest."""
    own = schema.dump_loop(loop)
    loop = loop.replace(other_keys=schema.select_other_keys(data))
    if isinstance(review_pending := data.get("review_pending"), bool):
        loop = loop.replace(review_pending=review_pending)
    cancelling = loop.active and str(data.get("active")).lower() in ("false", "0")
    allowed = {"review_pending", "started_at", *(["active"] if cancelling else [])}
    if cancelling and _only_adds_a_cancelled_row(own["history"], data.get("history")):
        allowed.add("history")
    # A writer that knows only wrought's keys may drop ours, and that changes nothing.
    changed = [
        key
        for key in schema.KEYS
        if key in data and key not in allowed and not _agrees(data[key], own.get(key))
    ]
    if changed:
        undone = f"An outside edit to the state file was undone: {join_names(changed)}."
        loop = loop.with_warnings(undone)
    if "history" in changed:
        loop = loop.with_warnings(_FOREIGN_HISTORY)
    return step(loop, Cancel("state file"), now)[0] if cancelling else loop


def _agrees(claimed: object, known: object) -> bool:
    """Compare two values. A file from an older release lacks the keys that were added since."""
    match claimed, known:
        case dict(), dict():
            return all(_agrees(value, known.get(key)) for key, value in claimed.items())
        case list(), list():
            return len(claimed) == len(known) and all(map(_agrees, claimed, known))
        case _, bool() | int():
            return str(claimed).lower() == str(known).lower()
    return claimed == known


def _only_adds_a_cancelled_row(known: list[Any], claimed: object) -> bool:
    if not isinstance(claimed, list) or len(claimed) != len(known) + 1:
        return False
    return isinstance(claimed[-1], dict) and claimed[-1].get("result") == "cancelled"


def inherit(loop: Loop, earlier: Loop) -> Loop:
    """Carry limits over, so that a restart gets an agent no second Redline or easier test."""
    same_report = loop.subject == earlier.subject or not (loop.subject and earlier.subject)
    same_work = loop.finding_id == earlier.finding_id and same_report
    if loop.started_by == "operator" or earlier.phase is Phase.PASSED or not same_work:
        return loop
    if earlier.redline in SPENT:
        outcome = f"The Redline was spent in loop {earlier.loop_id}, on the same finding."
        loop = loop.enter(loop.phase, loop.reason, redline=earlier.redline)
        loop = loop.with_escalation(outcome=outcome)
    was = (earlier.verifier_command, earlier.regression_command)
    # A derived check may have been narrowed or dropped at its baseline.
    is_default = loop.regression_derived and not earlier.given_regression
    has_changed = (loop.verifier_command, was[1] if is_default else loop.regression_command) != was
    warning = (
        f"The verifier changed since loop {earlier.loop_id}, which did not pass. "
        f"It was `{'` and `'.join(filter(None, was))}`."
    )
    lasting = earlier.lasting_warnings + (warning,) * has_changed
    loop = loop.replace(restarts=earlier.loop_id, lasting_warnings=lasting).with_warnings(*lasting)
    if has_changed:
        return loop
    # For another session, or after the operator's cancel, the suite may have honestly shrunk.
    same_session = loop.session.id and loop.session.id == earlier.session.id
    if not same_session or earlier.cancelled_by == "operator":
        return loop
    counts = {name: RequiredTests(ran=tests.ran) for name, tests in earlier.required_tests.items()}
    return loop.replace(required_tests=counts)
