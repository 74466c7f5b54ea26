"""Maps a `Loop` to the flat keys of format 1, and back.

A file holds no phase. It follows from `status`, `redline` and `activity`.
"""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from wrought_tui.errors import UserError
from wrought_tui.loop.phases import ACTIVITY_IN, GRADING, STATUS_IN, Phase, Redline, fit_redline
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop
from wrought_tui.store.upgrades import upgrade_loop
from wrought_tui.text import join_names, one_line

FORMAT = 1
WROUGHT_KEYS = (
    "active",  # It comes first, because the gate reads only the first lines.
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
_RENAMED = {
    "preset": "preset_name",
    "bars": "required_tests",
    "generalize_findings": "generalize_note",
    "owner": "session",
}
_GROUPED = {
    "session_id": ("session", "id"),
    "former_session_id": ("session", "former_id"),
    "marker_pid": ("session", "marker_pid"),
    "outbox": ("delivery", "messages"),
    "note_owed": ("delivery", "expected_reply"),
    "halt_owed": ("delivery", "halt_owed"),
}
_NOT_STORED = ("phase", "delivery", "other_keys", *_RENAMED.values())
_PLAIN = tuple(name for name in Loop.model_fields if name not in _NOT_STORED)
KEYS = tuple(dict.fromkeys((*WROUGHT_KEYS, "format", "status", *_PLAIN, *_RENAMED, *_GROUPED)))


class NewerFormat(UserError):
    """A later release wrote the file, and this one must not touch it."""


def dump_loop(loop: Loop) -> dict[str, Any]:
    fields = loop.model_dump(mode="json")
    fields |= {key: fields[group].pop(name) for key, (group, name) in _GROUPED.items()}
    fields |= {"active": loop.active, "format": FORMAT, "status": loop.status.value}
    data = {key: fields[_RENAMED.get(key, key)] for key in KEYS}
    if loop.review_pending is None:
        del data["review_pending"]  # wrought leaves it out until a pass.
    return data | loop.other_keys


def parse_loop(data: object) -> Loop:
    """Build a loop, and repair what contradicts its status. UserError holds a clause."""
    if not isinstance(data, dict):
        raise UserError("it does not hold a JSON object")
    version = str(data.get("format") or FORMAT)
    if not (version.isdecimal() and len(version) < 9):
        raise UserError(f"`format` is {one_line(version, 40)}: it should be a number")
    if int(version) > FORMAT:
        raise NewerFormat(f"it has format {version}, and this release reads format {FORMAT}")
    given = upgrade_loop({key: value for key, value in data.items() if value is not None})
    fields = {key: given[key] for key in _PLAIN if key in given}
    fields |= {name: given[key] for key, name in _RENAMED.items() if key in given}
    for key, (group, name) in _GROUPED.items():
        if key in given and isinstance(others := fields.get(group, {}), dict):
            fields[group] = others | {name: given[key]}
    fields |= {"phase": _find_phase(given), "other_keys": select_other_keys(data)}
    try:
        return _repair(Loop.model_validate(fields, context={"repairing": True}))
    except ValidationError as error:
        first = error.errors()[0]
        found = one_line(repr(first["input"]), 40)
        raise UserError(f"`{_name_key(first['loc'])}` is {found}: {first['msg'].lower()}") from None


def select_other_keys(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in KEYS}


def read_active(data: dict[str, Any]) -> bool:
    active = data.get("active") or False
    try:
        return active if isinstance(active, bool) else TypeAdapter(bool).validate_python(active)
    except ValidationError:
        found = one_line(repr(active), 40)
        raise UserError(f"`active` is {found}: input should be a valid boolean") from None


def _find_phase(data: dict[str, Any]) -> Phase:
    status, activity = data.get("status", "running"), data.get("activity")
    phases = [phase for phase in Phase if STATUS_IN[phase] == status]
    if not phases:
        raise UserError(f"`status` is {one_line(repr(status), 40)}: there is no such status")
    kind = activity.get("kind") if isinstance(activity, dict) else None
    if running := [phase for phase in phases if kind and ACTIVITY_IN.get(phase) == kind]:
        return running[0]
    escalation = data.get("escalation")
    manual = isinstance(escalation, dict) and escalation.get("manual") is True
    if Phase.MANUAL in phases and manual and data.get("redline") == Redline.GENERATING:
        return Phase.MANUAL
    return Phase.WORKING if phases[0] in GRADING else phases[0]


def _repair(loop: Loop) -> Loop:
    if not (names := loop.find_contradictions()):
        return loop
    repairs = {
        "activity": None,
        "redline": fit_redline(loop.phase, loop.redline),
        "pause_requested": False,
        "current_iteration": loop.max_iterations,
        "generalized": False,
        "proof": None if loop.proof else Proof.UNCHECKED,
    }
    loop = loop.replace(**{name: repairs[name] for name in names})
    return loop.with_warnings(f"The state contradicted itself, and was reset: {join_names(names)}.")


def _name_key(location: tuple[int | str, ...]) -> str:
    path = ".".join(map(str, location))
    keys = {".".join(place): key for key, place in _GROUPED.items()}
    keys |= {name: key for key, name in _RENAMED.items()}
    return next((key + path[len(at) :] for at, key in keys.items() if path.startswith(at)), path)
