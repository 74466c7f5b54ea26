"""Loads a loop from its two state files, and reconciles them. It writes nothing."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.loop.events import Cancel, Interrupted
from wrought_tui.loop.machine import step
from wrought_tui.loop.phases import Status
from wrought_tui.loop.results import Iteration
from wrought_tui.loop.rules.helpers import set_working
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules, schema, state_file
from wrought_tui.store.layout import Store, digest
from wrought_tui.system.files import BadFile, parse_json, read_limited
from wrought_tui.system.masking import learn_secrets

_LEGACY_LOGS_READ = 20
_LOST = (
    "The loop's files were lost, as by `git clean -fdx`, and it goes on from a spare copy. Its "
    "logs are gone, and perhaps the hooks: `wrought-tui doctor` tells. A verifier that cleans "
    "needs `-e .claude -e docs/capsules`."
)

Witness = Callable[[Loop], bool]
"""Tells whether the user's own session wrote this loop by hand."""


class Damaged(UserError):
    """No loop can be made of the files. They are left as they are."""


class Loaded(NamedTuple):
    loop: Loop | None
    saved: Loop | None = None
    """The private state as it stands."""
    public_digest: str = digest(None)
    public_lags: bool = False
    damaged: tuple[Path, ...] = ()
    displaced: Loop | None = None
    """A hand-written loop has just replaced this one."""


class _StateFile(NamedTuple):
    path: Path
    raw: bytes | None = None
    data: object = None
    fault: str = ""


def _read(path: Path) -> _StateFile:
    raw = None
    try:
        raw = read_limited(path)
        return _StateFile(path, raw, None if raw is None else parse_json(raw))
    except UserError as error:
        fault = error.problem if isinstance(error, BadFile) else str(error)
        return _StateFile(path, raw, fault=fault)


def _explain_fault(path: Path, fault: object) -> UserError:
    if isinstance(fault, schema.NewerFormat):
        return schema.NewerFormat(f"{path} can't be used: {fault}. Upgrade wrought-tui.")
    return Damaged(
        f"{path} can't be used: {fault}. No loop runs. Mend the file, or begin anew with "
        "`wrought-tui start`, which keeps it."
    )


def load(store: Store, now: str, witness: Witness | None = None) -> Loaded:
    copy, public_state = _read(store.private_state), store.public_state
    envelope = copy.data if isinstance(copy.data, dict) else {}
    born_here = envelope.get("birthplace") == store.folder_id()
    is_foreign = not born_here and not store.is_outside_project
    if is_foreign and copy.raw and (spare := _find_spare(store, envelope.get("loop"))):
        # Our own files have come back, or to another disk. The spare copy may be ahead of them.
        is_behind = envelope.get("loop") != spare["loop"]
        copy, envelope, is_foreign = copy._replace(data=spare), spare, False
        if is_behind and public_state:
            envelope["replaces"] = digest(_read(public_state).raw)
    saved = None
    if copy.raw is not None and not copy.fault:
        try:
            saved = schema.parse_loop(envelope.get("loop"))
        except schema.NewerFormat as fault:
            raise _explain_fault(copy.path, fault) from None
        except UserError as fault:
            copy = copy._replace(fault=str(fault))

    claim = _read(public_state) if public_state else None
    found = Loaded(saved, saved, digest(claim and claim.raw), public_lags=not born_here)
    if saved and is_foreign:
        if _belongs_elsewhere(store, saved, born_here=False) and not queries.is_tracked(copy.path):
            return Loaded(None, public_digest=found.public_digest)
        # A copy that came with a clone or an archive has no more say than the state file.
        found, saved = found._replace(loop=state_file.distrust(saved), saved=None), None
    if saved is None:
        found = _load_public_state(store, found, copy, claim, witness)
    elif claim and claim.data != envelope["loop"]:
        found = found._replace(public_lags=True)
        if claim.fault or found.public_digest != envelope.get("replaces"):
            found = _reconcile(store, found, saved, claim, now, witness)

    loop = found.loop
    if loop is None:
        loop = _load_spare(store, now)
    elif not loop.untrusted and _belongs_elsewhere(store, loop, born_here=born_here):
        return Loaded(None, public_digest=found.public_digest)
    if loop and loop.activity and not store.run_lock(loop).held:
        loop, _ = step(loop, Interrupted(loop.activity.serial), now)
    if loop and not loop.untrusted:
        learn_secrets(store.root, loop.commands)
    if loop and loop.has_verifier and store.is_confined:
        loop = loop.with_session(is_confined=True)
    return found._replace(loop=loop)


def _belongs_elsewhere(store: Store, loop: Loop, *, born_here: bool) -> bool:
    """A copied or linked `.claude` holds another checkout's loop. A moved project keeps its own."""
    if loop.checkout in ("", str(store.root)):
        return False
    if not os.path.isdir(loop.checkout):
        # A worktree that has been removed leaves its copies behind, on other branches.
        is_ended_copy = not (born_here or loop.active) and bool(loop.branch)
        return is_ended_copy and loop.branch != queries.current_branch(store.root)
    if not born_here:
        return True
    # Links give both checkouts the same files, while a second mount shows one checkout twice.
    is_linked = Store(Path(loop.checkout)).folder_id() == store.folder_id()
    return is_linked and not store.root.samefile(loop.checkout)


def _find_spare(store: Store, state: object) -> dict[str, object] | None:
    """Return this user's spare copy of the loop in a state file, which no archive can bring."""
    if not isinstance(state, dict):
        return None
    roots = [store.root]
    if isinstance(before := state.get("checkout"), str):
        if before not in ("", str(store.root)) and not os.path.isdir(before):
            roots.append(Path(before.encode(errors="replace").decode()))
        elif before != str(store.root):
            return None
    for root in roots:
        spare = _read(Store(root).spare_state).data
        if not (isinstance(spare, dict) and isinstance(loop := spare.get("loop"), dict)):
            continue
        # While the files were in git's stash, another loop may have begun.
        if loop.get("loop_id") == state.get("loop_id") or store.refuge.is_dir():
            return spare
    return None


def _load_spare(store: Store, now: str) -> Loop | None:
    """Return the loop whose files something has removed, such as `git clean -fdx`."""
    spare = None if store.investigation else _read(store.spare_state).data
    try:
        loop = schema.parse_loop(spare.get("loop")) if isinstance(spare, dict) else None
    except UserError:
        return None
    if not (loop and (loop.active or loop.needs_operator)):
        return None
    from wrought_tui.git.checkpoints import Checkpoints

    # Without its checkpoint, this is a new project in an old one's place.
    if not ((checkpoints := Checkpoints.open(store.root)) and checkpoints.has_loop(loop.loop_id)):
        return None
    if loop.activity:
        loop, _ = step(loop, Interrupted(loop.activity.serial), now)
    loop = loop.with_warnings(_LOST)
    return set_working(loop.with_session(waiting=_LOST)) if loop.status is Status.RUNNING else loop


def _load_public_state(
    store: Store, found: Loaded, copy: _StateFile, claim: _StateFile | None, witness: Witness | None
) -> Loaded:
    if claim is None or (claim.raw is None and not claim.fault):
        if copy.fault:
            raise _explain_fault(copy.path, copy.fault)
        return found
    if claim.fault:
        raise _explain_fault(claim.path, claim.fault)
    try:
        loop = _adopt(store, claim, witness)
    except UserError as fault:
        raise _explain_fault(claim.path, fault) from None
    if copy.fault:
        loop = loop.with_warnings(
            _describe_damage(store, copy, "The loop was recovered from the state file")
        )
    loop = _add_signatures(store, loop)
    return found._replace(loop=loop, damaged=(copy.path,) if copy.fault else ())


def _adopt(
    store: Store, claim: _StateFile, witness: Witness | None, *, afresh: bool = False
) -> Loop:
    tracked = queries.is_tracked(claim.path)
    loop = state_file.adopt(claim.data, afresh=afresh and not tracked)
    spare = None if afresh else _find_spare(store, claim.data)
    is_own = bool(spare and spare["loop"] == claim.data) or bool(witness and witness(loop))
    written_by_us = isinstance(claim.data, dict) and claim.data.keys() & {"format", "loop_id"}
    if loop.status is Status.PASSED and written_by_us:
        finished = capsules.read_finished(store.capsules(loop))
        if not finished or (finished.loop_id, finished.status) != (loop.loop_id, loop.status):
            loop = state_file.void_pass(loop)
        else:
            loop = loop.replace(proof=finished.proof, doubts=finished.doubts)
    if loop.active and loop.started_by == "hand":
        from wrought_tui.interop.dot_wrought import read_dot_wrought

        if not (written_by_us and not afresh):
            loop = _prepare_proof(store, loop)
        try:
            loop = loop.replace(timeout=read_dot_wrought(store.root).timeout or loop.timeout)
        except UserError as problem:
            loop = loop.with_warnings(f"The default timeout applies. {problem}")
    return loop if is_own else state_file.distrust(loop)


def _prepare_proof(store: Store, loop: Loop) -> Loop:
    """A loop that was written by hand has no checkpoint 0, so HEAD stands in for it."""
    from wrought_tui.config import read_config

    try:
        wanted = read_config().proof
    except UserError as problem:
        wanted, loop = True, loop.with_warnings(str(problem))
    commit, branch = queries.resolve_commit(store.root, "HEAD"), queries.current_branch(store.root)
    return loop.replace(wants_proof=wanted, start_commit=commit, branch=branch)


def _describe_damage(store: Store, file: _StateFile, outcome: str) -> str:
    kept = os.path.relpath(store.damaged_path(file.path), store.root)
    return f"{file.path.name} was damaged: {file.fault}. {outcome}, and the file kept as {kept}."


def _reconcile(
    store: Store, found: Loaded, saved: Loop, claim: _StateFile, now: str, witness: Witness | None
) -> Loaded:
    if claim.raw is None and not claim.fault:
        return found._replace(
            loop=saved.with_warnings("The state file was deleted, and is restored.")
        )
    try:
        if not isinstance(claim.data, dict):
            raise UserError(claim.fault or "it does not hold a JSON object")
        if saved.task or not state_file.starts_anew(saved, claim.data):
            return found._replace(loop=state_file.apply_edit(saved, claim.data, now))
        loop = _adopt(store, claim, witness, afresh=True)
    except UserError as fault:
        warning = _describe_damage(store, claim._replace(fault=str(fault)), "It is restored")
        return found._replace(loop=saved.with_warnings(warning), damaged=(claim.path,))
    if saved.active and loop.untrusted:
        warning = "The state file held a new loop of unknown origin, which was not adopted."
        return found._replace(loop=saved.with_warnings(warning))
    if saved.active:
        saved, _ = step(saved, Cancel("state file"), now)
        saved = saved.replace(reason="Replaced by a new loop in the state file.")
        loop = loop.with_warnings(f"This loop replaced {saved.label}, which was still open.")
    return found._replace(loop=loop, displaced=saved)


def _add_signatures(store: Store, loop: Loop) -> Loop:
    """Sign the failures that wrought only logged, so that they count as seen before."""

    def sign(row: Iteration) -> Iteration:
        if row.result != "fail" or row.signature:
            return row
        run = capsules.read_run(store.capsules(loop), row)
        return row.replace(signature=run.report.signature, failed=run.report.failed) if run else row

    older, recent = loop.history[:-_LEGACY_LOGS_READ], loop.history[-_LEGACY_LOGS_READ:]
    return loop.replace(history=(*older, *map(sign, recent)))
