"""What the state file may say. Others write it too, so it is read as a claim, not as the truth."""

import hashlib
from typing import Any

from pydantic import ValidationError

from wrought_tui.errors import UserError
from wrought_tui.loop.events import Cancel
from wrought_tui.loop.findings import RequiredTests
from wrought_tui.loop.model import ENDINGS, FORMAT, SPENT, Loop, Owner, Status
from wrought_tui.loop.rules.controls import UNTRUSTED, cancel
from wrought_tui.loop.rules.moves import moved, working
from wrought_tui.text import join_names, one_line, pluralize
from wrought_tui.times import parse_time

_WROUGHT_KEYS = (
    "active",
    "preset",
    "finding_id",
    "tracker_path",
    "verifier_command",
    "max_iterations",
    "current_iteration",
    "started_at",
    "history",
    "review_pending",
)
_NO_EVIDENCE = "The state file claims a pass that this engine did not record."
_OTHER_VERIFIER = "The verifier changed since loop"
_FOREIGN_HISTORY = (
    "Another hook, or an edit, wrote to the loop's history. If wrought's own Stop hook is still "
    "registered, `wrought-tui init` can replace it."
)


class NewerFormat(UserError):
    """A later release wrote this, and this one must not touch it."""


def parse_loop(data: object) -> Loop:
    """Raises UserError, with the cause as a clause."""
    if not isinstance(data, dict):
        raise UserError("it does not hold a JSON object")
    version = str(data.get("format", FORMAT))
    if version.isdecimal() and len(version) < 9 and int(version) > FORMAT:
        raise NewerFormat(f"it has format {version}, and this release reads format {FORMAT}")
    try:
        return Loop.model_validate({key: value for key, value in data.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        found = one_line(repr(first["input"]), 40)
        raise UserError(f"`{key}` is {found}: {first['msg'].lower()}") from None


def _unknown_keys(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in Loop.model_fields}


def adopted(data: object, *, afresh: bool = False) -> Loop:
    """A loop from a state file that the engine has no copy of.

    `afresh` is for a file that replaces a known loop: only its wrought keys count, and no history.
    """
    if not isinstance(data, dict):
        return parse_loop(data)
    if "format" in data and not afresh:
        loop = parse_loop(data)
        if "status" in data and loop.active == (loop.status not in ENDINGS):
            return loop
    kept = {key: data[key] for key in (*_WROUGHT_KEYS, "format") if key in data}
    if afresh:
        kept |= {"history": [], "current_iteration": 0, "review_pending": None}
    loop = parse_loop(kept | _unknown_keys(data))
    if loop.active and not loop.verifier_command.strip():
        raise UserError("`verifier_command` is missing")
    if loop.kind.cites:
        raise UserError("an investigation has no state file in the project")
    owner = "" if afresh else str(data.get("session_id")).strip()
    name = f"{loop.finding_id}\n{parse_time(loop.started_at) or loop.started_at}"
    loop = loop.replace(
        loop_id=hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8],
        started_by="hand",
        session_id=None if owner.lower() in ("", "null", "none") else owner,
    )
    return working(loop) if loop.active else _wroughts_ending(loop)


def _wroughts_ending(loop: Loop) -> Loop:
    """wrought stores no status. Its races can leave any row after a cancelled one."""
    results = [row.result for row in loop.history]
    loop = loop.replace(ended_at=loop.history[-1].timestamp if loop.history else loop.started_at)
    spent = pluralize(loop.current_iteration, "iteration")
    if "cancelled" not in results and results[-1:] == ["pass"]:
        return moved(loop, Status.PASSED, f"Passed after {spent}, as wrought recorded it.")
    if "cancelled" not in results and not loop.budget_left:
        return moved(loop, Status.EXHAUSTED, f"{spent} spent with no pass, as wrought recorded it.")
    return moved(loop, Status.CANCELLED, f"Cancelled after {spent}.")


def distrusted(loop: Loop) -> Loop:
    """Nothing that could steer a session or a process is kept."""
    loop = loop.replace(
        untrusted=True,
        session_id=None,
        owner=Owner(),
        environment={},
        activity=None,
        outbox=(),
        note_owed=None,
        halt_owed=False,
        marker_pid=None,
    )
    return moved(loop, Status.PAUSED, UNTRUSTED) if loop.active else loop


def unproven(loop: Loop) -> Loop:
    return moved(loop.replace(review_pending=None), Status.CANCELLED, _NO_EVIDENCE).warned(
        _NO_EVIDENCE
    )


def starts_anew(loop: Loop, data: dict[str, Any]) -> bool:
    claimed = data.get("started_at")
    if not claimed or claimed == loop.started_at:
        return False
    moment = parse_time(str(claimed))
    return moment is None or moment != parse_time(loop.started_at)


def edited(loop: Loop, data: dict[str, Any], now: str) -> Loop:
    """The loop after an edit to its state file: what may be said is taken, the rest flagged."""
    own = loop.as_json()
    loop = Loop.model_validate(
        {key: value for key, value in own.items() if key in Loop.model_fields} | _unknown_keys(data)
    )
    if isinstance(review_pending := data.get("review_pending"), bool):
        loop = loop.replace(review_pending=review_pending)
    cancelling = loop.active and str(data.get("active")).lower() in ("false", "0")
    allowed = {"review_pending", "started_at", *(["active"] if cancelling else [])}
    if cancelling and _only_adds_a_cancelled_row(own["history"], data.get("history")):
        allowed.add("history")
    # A writer that knows only wrought's keys may drop ours, and that changes nothing.
    changed = [
        key
        for key in Loop.model_fields
        if key in data and key not in allowed and not _same(data[key], own.get(key))
    ]
    if changed:
        loop = loop.warned(f"An outside edit to the state file was undone: {join_names(changed)}.")
    if "history" in changed:
        loop = loop.warned(_FOREIGN_HISTORY)
    return cancel(loop, Cancel("state file"), now) if cancelling else loop


def _same(claimed: object, known: object) -> bool:
    if isinstance(known, bool | int):
        return str(claimed).lower() == str(known).lower()
    return claimed == known


def _only_adds_a_cancelled_row(known: list[Any], claimed: object) -> bool:
    if not isinstance(claimed, list) or len(claimed) != len(known) + 1:
        return False
    return isinstance(claimed[-1], dict) and claimed[-1].get("result") == "cancelled"


def inheriting(loop: Loop, earlier: Loop) -> Loop:
    """Restarting is no way for an agent to get a second Redline, or an easier test unseen."""
    same_report = loop.subject == earlier.subject or not (loop.subject and earlier.subject)
    same_work = loop.finding_id == earlier.finding_id and same_report
    if loop.started_by == "operator" or earlier.status is Status.PASSED or not same_work:
        return loop
    if earlier.redline in SPENT:
        outcome = f"The Redline was spent in loop {earlier.loop_id}, on the same finding."
        loop = loop.replace(redline=earlier.redline).with_escalation(outcome=outcome)
    loop = loop.replace(restarts=earlier.loop_id)
    loop = loop.warned(*(text for text in earlier.warnings if text.startswith(_OTHER_VERIFIER)))
    was = (earlier.verifier_command, earlier.regression_command)
    if (loop.verifier_command, loop.regression_command) != was:
        return loop.warned(
            f"{_OTHER_VERIFIER} {earlier.loop_id}, which did not pass. "
            f"It was `{'` and `'.join(filter(None, was))}`."
        )
    # For another session, or after the operator's cancel, the suite may have honestly shrunk.
    same_session = loop.session_id and loop.session_id == earlier.session_id
    if not same_session or earlier.cancelled_by == "operator":
        return loop
    return loop.replace(
        bars={step: RequiredTests(ran=bar.ran) for step, bar in earlier.bars.items()}
    )
