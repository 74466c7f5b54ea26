"""Every change to a loop's files: one locked read, one step of the rules, one write."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.loop.answer import Answer
from wrought_tui.loop.events import Event, Interrupted
from wrought_tui.loop.model import Loop, Status
from wrought_tui.loop.rules import step
from wrought_tui.process.run import ProcessKilled
from wrought_tui.store import caches, capsules, notify, state_file
from wrought_tui.store.layout import Store, digest
from wrought_tui.store.load import Damaged, Recovered, recover
from wrought_tui.system.faults import describe_error
from wrought_tui.system.files import parse_json, read_limited
from wrought_tui.system.locks import RunLock
from wrought_tui.system.masking import mask
from wrought_tui.times import format_time
from wrought_tui.wrought import cook_markers


def now() -> str:
    return format_time(datetime.now(UTC))


class Superseded(UserError):
    """The loop that an event was meant for is no longer the current one."""


class Transition(NamedTuple):
    before: Loop
    after: Loop
    answer: Answer
    lock: RunLock | None = None
    """Held, if the event began an activity. The caller then does it, inside `Ledger.doing`."""


class LoopFile:
    latest: Transition
    """What the last `apply` did."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.news: list[str] = []
        """Warnings about the files themselves that this loop_file was the first to record."""

    def read(self) -> Loop | None:
        """The loop as the next write would leave it. Changes no file."""
        with self.store.locked(writing=False):
            return recover(self.store, now()).loop

    def sync(self, session_id: str | None = None) -> Loop | None:
        """Reads the loop, and records what has happened to its files.

        A hand-written loop is left alone while only sessions that don't own it come by.
        """
        if not os.path.lexists(self.store.private_state):
            loop = self.read()
            if not loop or loop.untrusted or not loop.is_open_or_owes:
                return loop
            if session_id and not loop.belongs_to(session_id):
                return loop
        with self._writing() as found:
            if found.loop is None or (found.loop.untrusted and found.loop != found.saved):
                return found.loop
            return self._commit(found, found.loop)

    def apply(self, loop_id: str, event: Event) -> Transition:
        with self._writing() as found:
            before = found.loop
            if before is None or before.loop_id != loop_id:
                raise Superseded(f"Loop {loop_id} is no longer this project's current loop.")
            after, answer = step(before, event, now())
            lock = self.store.run_lock(after) if after.activities != before.activities else None
            if lock:
                lock.acquire()
            self.latest = Transition(before, self._commit(found, after), answer, lock)
            return self.latest

    def begin(self, loop: Loop, admit: Callable[[Loop | None], None]) -> Loop:
        """Makes a new loop the current one, unless `admit` refuses in view of the last one."""
        with self.store.locked(writing=True):
            try:
                found = recover(self.store, now())
            except Damaged:
                files = [self.store.private_state, self.store.public_state]
                kept = [self.store.set_aside(path) for path in files if path and path.exists()]
                loop = loop.warned(f"Damaged state was set aside in {kept[0].parent}.")
                found = Recovered(None)
            admit(found.loop)
            if found.displaced:
                self._file_away(found.displaced)
            return self._commit(found._replace(loop=loop, displaced=found.loop), loop)

    @contextmanager
    def doing(self, change: Transition) -> Iterator[RunLock]:
        """Holds an activity's lock. If the work breaks off, the loop says so."""
        assert change.lock
        loop = change.after
        try:
            yield change.lock
        except ProcessKilled:
            self.apply(loop.loop_id, Interrupted(loop.activities))
        except BaseException as error:
            cause = describe_error(error) if isinstance(error, Exception) else ""
            # If this fails too, the free lock makes the activity read as interrupted.
            with suppress(UserError, OSError):
                self.apply(loop.loop_id, Interrupted(loop.activities, cause))
            raise
        finally:
            change.lock.release()

    def notice_edits(self) -> None:
        """Lets `active: false` in the state file cancel a running process."""
        if self.store.public_state and self.store.public_state_is_newer():
            # A file that doesn't parse may be half written. The run's end will see to it.
            with suppress(UserError):
                parse_json(read_limited(self.store.public_state) or b"")
                self.sync()

    @contextmanager
    def _writing(self) -> Iterator[Recovered]:
        with self.store.locked(writing=True):
            yield recover(self.store, now())

    def _commit(self, found: Recovered, loop: Loop) -> Loop:
        store, saved = self.store, found.saved
        is_new = saved is None or saved.loop_id != loop.loop_id or found.displaced is not None
        if loop == saved and not (found.mirror_lags or store.public_state_is_newer()):
            store.tidy(loop)
            return loop
        assert found.loop
        before = found.loop if is_new or saved is None else saved
        known = () if is_new else before.warnings
        if is_new:
            loop = self._make_room(found, loop)
        self.news += [w for w in (loop if is_new else found.loop).warnings if w not in known]
        command, loop = notify.command_for(before, loop)
        loop = self._write(found, before, loop)
        self._announce(before, loop, command)
        return loop

    def _write(self, found: Recovered, before: Loop, loop: Loop) -> Loop:
        store = self.store
        if not loop.active:
            loop = self._file_away(loop)
        elif not before.active:
            (store.capsules(loop) / capsules.FINISHED).unlink(missing_ok=True)
        for path in found.damaged:
            store.set_aside(path)
        replaces = digest(None) if store.public_state in found.damaged else found.mirror_digest
        store.write(loop, replaces=replaces)
        return loop

    def _announce(self, before: Loop, loop: Loop, notify_command: str) -> None:
        """After the write, so that whoever looks finds the new state."""
        if before.marker_pid and not loop.marker_pid:
            cook_markers.remove(before.marker_pid)
        if _gives_cause_to_wake(before, loop):
            self.store.ring()
        caches.remember_project(self.store.root)
        notify.send(notify_command, self.store.root, loop)

    def _make_room(self, found: Recovered, loop: Loop) -> Loop:
        if self.store.investigation:
            return loop
        folder = capsules.confine(self.store.root, self.store.capsules(loop))
        if found.displaced:
            self._file_away(found.displaced)
        # A loop that is adopted midway keeps the capsules that it has.
        if found.loop and not found.loop.history and not found.loop.activities:
            if earlier := capsules.read_finished(folder):
                loop = state_file.inheriting(loop, earlier)
            capsules.confine(self.store.root, folder / capsules.EARLIER)
            capsules.archive(folder)
        return loop

    def _file_away(self, loop: Loop) -> Loop:
        shareable = loop.replace(
            environment={},
            verifier_command=mask(loop.verifier_command),
            regression_command=mask(loop.regression_command),
            warnings=tuple(map(mask, loop.warnings)),
        )
        try:
            folder = capsules.confine(self.store.root, self.store.capsules(loop))
            capsules.write_finished(folder, shareable)
        except (UserError, OSError) as error:
            # Capsules that can't be written must not keep a loop from being cancelled.
            return loop.warned(
                f"The finished loop is missing from its capsules: {describe_error(error)}"
            )
        return loop


def _gives_cause_to_wake(before: Loop, loop: Loop) -> bool:
    def state(of: Loop) -> object:
        return of.status, of.outbox, of.owner.idle

    return loop.status is Status.RUNNING and bool(loop.outbox) and state(before) != state(loop)
