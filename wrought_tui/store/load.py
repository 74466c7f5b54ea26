"""From what the files hold to the loop that they mean. Nothing is written here."""

import os
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.loop.events import Cancel, Interrupted
from wrought_tui.loop.model import Loop, Status
from wrought_tui.loop.rules import step
from wrought_tui.loop.runs import Iteration
from wrought_tui.store import capsules, state_file
from wrought_tui.store.layout import Store, digest
from wrought_tui.store.results import run_in
from wrought_tui.system.files import parse_json, read_limited
from wrought_tui.wrought.dot_wrought import read_dot_wrought

_LEGACY_LOGS_READ = 20


class Damaged(UserError):
    """No loop can be made of the files. They are left as they are."""


class Recovered(NamedTuple):
    loop: Loop | None
    saved: Loop | None = None
    """The engine's copy as it stands."""
    mirror_digest: str = digest(None)
    mirror_lags: bool = False
    damaged: tuple[Path, ...] = ()
    displaced: Loop | None = None
    """The loop that a hand-written one has just replaced."""


class _File(NamedTuple):
    path: Path
    raw: bytes | None = None
    data: object = None
    fault: str = ""


def _read(path: Path) -> _File:
    raw = None
    try:
        raw = read_limited(path)
        return _File(path, raw, None if raw is None else parse_json(raw))
    except UserError as fault:
        return _File(path, raw, fault=str(fault).removeprefix(f"{path} ").rstrip("."))


def _refusal(path: Path, fault: object) -> UserError:
    if isinstance(fault, state_file.NewerFormat):
        return state_file.NewerFormat(f"{path} can't be used: {fault}. Upgrade wrought-tui.")
    return Damaged(
        f"{path} can't be used: {fault}. No loop runs. Mend the file, or begin anew with "
        "`wrought-tui start`, which keeps it."
    )


def recover(store: Store, now: str) -> Recovered:
    copy = _read(store.private_state)
    envelope = copy.data if isinstance(copy.data, dict) else {}
    born_here = envelope.get("birthplace") == store.birthplace()
    if (
        store.public_state
        and copy.raw is not None
        and not born_here
        and queries.is_tracked(copy.path)
    ):
        copy = _File(copy.path)  # It came with a clone, and has no more say than the mirror.
    saved = None
    if copy.raw is not None and not copy.fault:
        try:
            saved = state_file.parse_loop(envelope.get("loop"))
        except state_file.NewerFormat as fault:
            raise _refusal(copy.path, fault) from None
        except UserError as fault:
            copy = copy._replace(fault=str(fault))

    claim = _read(store.public_state) if store.public_state else None
    found = Recovered(saved, saved, digest(claim and claim.raw))
    if saved is None:
        found = _without_copy(store, found, copy, claim)
    elif claim and claim.data != envelope["loop"]:
        found = found._replace(mirror_lags=True)
        if claim.fault or found.mirror_digest != envelope.get("replaces"):
            found = _reconciled(store, found, saved, claim, now)

    loop = found.loop
    if loop and loop.activity and not store.run_lock(loop).held:
        loop, _ = step(loop, Interrupted(loop.activity.serial), now)
    return found._replace(loop=loop)


def _without_copy(store: Store, found: Recovered, copy: _File, claim: _File | None) -> Recovered:
    if claim is None or (claim.raw is None and not claim.fault):
        if copy.fault:
            raise _refusal(copy.path, copy.fault)
        return found
    if claim.fault:
        raise _refusal(claim.path, claim.fault)
    try:
        loop = _adopted(store, claim)
    except UserError as fault:
        raise _refusal(claim.path, fault) from None
    if copy.fault:
        loop = loop.warned(_kept(store, copy, "The loop was recovered from the state file"))
    loop = _with_signatures(store, loop)
    return found._replace(loop=loop, damaged=(copy.path,) if copy.fault else ())


def _adopted(store: Store, claim: _File, *, afresh: bool = False) -> Loop:
    tracked = queries.is_tracked(claim.path)
    loop = state_file.adopted(claim.data, afresh=afresh and not tracked)
    written_by_us = isinstance(claim.data, dict) and claim.data.keys() & {"format", "loop_id"}
    if loop.status is Status.PASSED and written_by_us:
        finished = capsules.read_finished(store.capsules(loop))
        if not finished or (finished.loop_id, finished.status) != (loop.loop_id, loop.status):
            loop = state_file.unproven(loop)
    if loop.active and loop.started_by == "hand":
        try:
            loop = loop.replace(timeout=read_dot_wrought(store.root).timeout or loop.timeout)
        except UserError as problem:
            loop = loop.warned(f"The default timeout applies. {problem}")
    return state_file.distrusted(loop) if tracked else loop


def _kept(store: Store, file: _File, outcome: str) -> str:
    kept = os.path.relpath(store.damaged_path(file.path), store.root)
    return f"{file.path.name} was damaged: {file.fault}. {outcome}, and the file kept as {kept}."


def _reconciled(store: Store, found: Recovered, saved: Loop, claim: _File, now: str) -> Recovered:
    if claim.raw is None and not claim.fault:
        return found._replace(loop=saved.warned("The state file was deleted, and is restored."))
    try:
        if not isinstance(claim.data, dict):
            raise UserError(claim.fault or "it does not hold a JSON object")
        if not state_file.starts_anew(saved, claim.data):
            return found._replace(loop=state_file.edited(saved, claim.data, now))
        loop = _adopted(store, claim, afresh=True)
    except UserError as fault:
        warning = _kept(store, claim._replace(fault=str(fault)), "It is restored")
        return found._replace(loop=saved.warned(warning), damaged=(claim.path,))
    if saved.active and loop.untrusted:
        warning = "Git tracks the state file, so the new loop in it was not adopted."
        return found._replace(loop=saved.warned(warning))
    if saved.active:
        saved, _ = step(saved, Cancel("state file"), now)
        saved = saved.replace(reason="Replaced by a new loop in the state file.")
        loop = loop.warned(f"This loop replaced {saved.label}, which was still open.")
    return found._replace(loop=loop, displaced=saved)


def _with_signatures(store: Store, loop: Loop) -> Loop:
    """wrought kept only logs. Reading them lets its failures count as seen before."""

    def signed(row: Iteration) -> Iteration:
        if row.result != "fail" or row.signature:
            return row
        run = run_in(store.capsules(loop), row)
        return (
            row.replace(signature=run.reading.signature, failed=run.reading.failed) if run else row
        )

    older, recent = loop.history[:-_LEGACY_LOGS_READ], loop.history[-_LEGACY_LOGS_READ:]
    return loop.replace(history=(*older, *map(signed, recent)))
