"""Carries out the rules' effects for one client event, until there is an answer."""

import time
from contextlib import suppress
from functools import partial

from wrought_tui.clients.events import HookEvent
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.grading import Examine, Job, find_grader
from wrought_tui.errors import UserError
from wrought_tui.loop import effects, events
from wrought_tui.loop.effects import Answer
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.locks import RunLock
from wrought_tui.text import join_paragraphs

_HOLD_POLL = 0.1
_SUPERVISOR_MARGIN = 30


def answer_event(
    loop_file: LoopFile,
    loop_id: str,
    event: events.SessionEvent,
    hook_event: HookEvent,
    examine: Examine | None = None,
) -> Answer:
    root, send = loop_file.store.root, partial(loop_file.apply, loop_id)
    transition = send(event)
    while True:
        loop = transition.loop
        match transition.effect:
            case Answer() as answer:
                return answer
            case effects.AnnouncePass(answer):
                closing = find_grader(loop).follow_up_pass(root, loop, hook_event.client)
                return answer._replace(to_agent=join_paragraphs(answer.to_agent, closing))
            case effects.RunProcess():
                transition = loop_file.perform(
                    transition, partial(_grade, loop_file, hook_event, examine)
                )
            case effects.FindChanges():
                assert isinstance(event, events.AgentStopped | events.Prompted)
                changes = events.ChangedFiles(find_grader(loop).find_changes(root, loop))
                transition = send(event._replace(changes=changes))
            case effects.AwaitRun(activity):
                assert isinstance(event, events.AgentStopped)
                with loop_file.store.run_lock(loop).wait_on_exit(
                    loop.longest_run + _SUPERVISOR_MARGIN
                ):
                    pass
                event = event._replace(waited_for=activity)
                transition = send(event)
            case effects.HoldStop():
                if not _hold(loop_file, loop, event.sender):
                    return Answer()
                transition = send(events.DeliverMessages(event.sender, "stop"))
            case effects.DropResult():
                transition = send(events.DeliverMessages(event.sender, "stop"))


def _grade(
    loop_file: LoopFile, event: HookEvent, examine: Examine | None, loop: Loop, lock: RunLock
) -> events.Event:
    job = Job.for_activity(loop_file, loop, lock)._replace(examine_pass=examine)
    folder = job.make_folder()
    finished = find_grader(loop).grade(job, event, folder)
    tokens = None if loop.task else CLIENTS[event.client].count_tokens(event.transcript_path)
    run = finished.run.replace(model=event.model, tokens=tokens and tuple(tokens))
    capsules.write_result(folder, run)
    if run.reproduces or (loop.generalizing and run.passed):
        # Such a run is no iteration, and leaves its folder to the next.
        with suppress(OSError):
            capsules.rename(folder, capsules.REPRODUCED if run.reproduces else capsules.GENERALIZE)
    return finished._replace(run=run)


def _hold(loop_file: LoopFile, loop: Loop, sender: events.Sender) -> bool:
    """Wait for the operator's decision. Return False if the loop has left this session."""
    loop_id, deadline = loop.loop_id, time.monotonic() + loop.wait
    try:
        # An escalation that was approved in time is waited for. It has a timeout of its own.
        while loop.holds_stops and (time.monotonic() < deadline or loop.activity):
            time.sleep(_HOLD_POLL)
            latest = loop_file.read()
            if latest is None or latest.loop_id != loop_id or latest.session.id != sender.id:
                return False
            loop = latest
    except KeyboardInterrupt:
        with suppress(UserError, OSError):
            loop_file.apply(loop_id, events.AgentIdle(sender))
        raise
    return True
