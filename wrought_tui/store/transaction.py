"""Each change to a loop's files is one locked read, one step of the rules and one write."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.loop.effects import Effect, RunProcess
from wrought_tui.loop.events import Event, Interrupted
from wrought_tui.loop.machine import step
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import ProcessKilled
from wrought_tui.store import caches, capsules, notify, state_file
from wrought_tui.store.layout import Store, digest
from wrought_tui.store.load import Damaged, Loaded, Witness, load
from wrought_tui.system.faults import describe_error
from wrought_tui.system.files import parse_json, read_limited
from wrought_tui.system.locks import RunLock
from wrought_tui.times import format_time


def now() -> str:
    return format_time(datetime.now(UTC))


class Superseded(UserError):
    """The loop that an event was meant for is no longer the current one."""


class Transition(NamedTuple):
    loop: Loop
    effect: Effect
    lock: RunLock | None = None
    """The lock is held if the effect is `RunProcess`. `LoopFile.perform` releases it."""


class LoopFile:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.new_warnings: list[str] = []
        """These warnings are about the files themselves, and were first recorded here."""

    def read(self, witness: Witness | None = None) -> Loop | None:
        """Return the loop as the next write would leave it, and change no file."""
        with self.store.locked(writing=False):
            return load(self.store, now(), witness).loop

    def sync(self, session_id: str | None = None, witness: Witness | None = None) -> Loop | None:
        """Read the loop, and record what has happened to its files.

        A hand-written loop is left alone while only sessions that don't own it come by.
        """
        if not os.path.lexists(self.store.private_state):
            loop = self.read(witness)
            if not loop or loop.untrusted or not loop.needs_hooks:
                return loop
            if session_id and not loop.belongs_to(session_id):
                return loop
        with self.store.locked(writing=True):
            found = load(self.store, now(), witness)
            if found.loop is None or (found.loop.untrusted and found.loop != found.saved):
                return found.loop
            return self._commit(found, found.loop)

    def apply(self, loop_id: str, event: Event) -> Transition:
        with self.store.locked(writing=True):
            found = load(self.store, now())
            if found.loop is None or found.loop.loop_id != loop_id:
                raise Superseded(f"Loop {loop_id} is no longer this project's current loop.")
            loop, effect = step(found.loop, event, now())
            lock = self.store.run_lock(loop) if isinstance(effect, RunProcess) else None
            if lock:
                lock.acquire()
            return Transition(self._commit(found, loop), effect, lock)

    def begin(self, loop: Loop, admit: Callable[[Loop | None], None]) -> Loop:
        """Make a new loop the current one, unless `admit` refuses in view of the last one."""
        with self.store.locked(writing=True):
            try:
                found = load(self.store, now())
            except Damaged:
                files = [self.store.private_state, self.store.public_state]
                kept = [self.store.set_aside(path) for path in files if path and path.exists()]
                loop = loop.with_warnings(f"Damaged state was set aside in {kept[0].parent}.")
                found = Loaded(None)
            admit(found.loop)
            if found.displaced:
                self._write_to_capsules(found.displaced)
            return self._commit(found._replace(loop=loop, displaced=found.loop), loop)

    def perform(self, begun: Transition, work: Callable[[Loop, RunLock], Event]) -> Transition:
        """Do an activity's work, and apply its result. If it breaks off, the loop says so."""
        loop, _, lock = begun
        assert lock
        try:
            return self.apply(loop.loop_id, work(loop, lock))
        except ProcessKilled:
            return self.apply(loop.loop_id, Interrupted(loop.activities))
        except BaseException as error:
            cause = describe_error(error) if isinstance(error, Exception) else ""
            # If this fails too, the free lock makes the activity read as interrupted.
            with suppress(UserError, OSError):
                self.apply(loop.loop_id, Interrupted(loop.activities, cause))
            raise
        finally:
            lock.release()

    def notice_edits(self) -> None:
        """Let `active: false` in the state file cancel a running process."""
        if self.store.public_state and self.store.public_state_is_newer():
            # A file that doesn't parse may be half written. The run's end will see to it.
            with suppress(UserError):
                parse_json(read_limited(self.store.public_state) or b"")
                self.sync()

    def _commit(self, found: Loaded, loop: Loop) -> Loop:
        store, saved = self.store, found.saved
        loop = loop.replace(checkout=os.fsencode(store.root).decode(errors="replace"))
        is_new = saved is None or saved.loop_id != loop.loop_id or found.displaced is not None
        if loop == saved and not (found.public_lags or store.public_state_is_newer()):
            store.remove_stale_files(loop)
            return loop
        assert found.loop
        before = found.loop if is_new or saved is None else saved
        known = () if is_new else before.warnings
        if is_new:
            loop = self._make_room(found, loop)
        warnings = (loop if is_new else found.loop).warnings
        self.new_warnings += [warning for warning in warnings if warning not in known]
        command, loop = notify.find_command(before, loop)
        loop = self._write(found, before, loop)
        self._announce(before, loop, command)
        return loop

    def _write(self, found: Loaded, before: Loop, loop: Loop) -> Loop:
        store = self.store
        if not loop.active:
            loop = self._write_to_capsules(loop)
        elif not before.active:
            (store.capsules(loop) / capsules.FINISHED).unlink(missing_ok=True)
        for path in found.damaged:
            store.set_aside(path)
        replaces = digest(None) if store.public_state in found.damaged else found.public_digest
        store.write(loop, replaces=replaces)
        return loop

    def _announce(self, before: Loop, loop: Loop, notify_command: str) -> None:
        """Tell others of a change. This follows the write, so that they find the new state."""
        if before.session.marker_pid and not loop.session.marker_pid:
            from wrought_tui.interop import cook_markers

            cook_markers.remove(before.session.marker_pid)
        if not loop.task:
            if _gives_cause_to_wake(before, loop):
                self.store.wake_clients()
            caches.remember_project(self.store.root)
        notify.announce_loop(notify_command, self.store.root, loop)

    def _make_room(self, found: Loaded, loop: Loop) -> Loop:
        if self.store.investigation:
            return loop
        folder = capsules.confine(self.store.root, self.store.capsules(loop))
        if found.displaced:
            self._write_to_capsules(found.displaced)
        # A loop that is adopted midway keeps the capsules that it has.
        if found.loop and not found.loop.history and not found.loop.activities:
            if earlier := capsules.read_finished(folder):
                loop = state_file.inherit(loop, earlier)
            capsules.confine(self.store.root, folder / capsules.EARLIER)
            capsules.archive(folder)
        return loop

    def _write_to_capsules(self, loop: Loop) -> Loop:
        try:
            folder = capsules.confine(self.store.root, self.store.capsules(loop))
            capsules.write_finished(folder, loop)
        except (UserError, OSError) as error:
            # Capsules that can't be written must not keep a loop from being cancelled.
            return loop.with_warnings(
                f"The finished loop is missing from its capsules: {describe_error(error)}"
            )
        return loop


def _gives_cause_to_wake(before: Loop, loop: Loop) -> bool:
    def summarize(of: Loop) -> object:
        return of.phase, of.delivery.messages, of.session.idle

    has_mail = loop.phase is Phase.WORKING and bool(loop.delivery.messages)
    return has_mail and summarize(before) != summarize(loop)
