"""No dead ends: whatever needs the operator offers steps, and the machines accept each of them."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest

from tests.loop.test_promises import NOW, random_event, transitions
from tests.task.test_machine import FAULT, MERGING, make_task
from wrought_tui.errors import UserError
from wrought_tui.loop import events as on_loop
from wrought_tui.loop import machine as loop_machine
from wrought_tui.loop.next_steps import Verb, list_loop_steps
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.presets import PRESETS
from wrought_tui.loop.rules.helpers import set_working
from wrought_tui.loop.state import Loop
from wrought_tui.store.state_file import distrust
from wrought_tui.task import events as e
from wrought_tui.task import reasons as r
from wrought_tui.task.machine import Effect, step
from wrought_tui.task.next_steps import is_for_task, list_next_steps
from wrought_tui.task.rules import may_send_back
from wrought_tui.task.situation import Situation
from wrought_tui.task.state import AT_WORK, Rehearsal, TaskState

NIGHTS = 150
EVENTS = 120
MISFITS = [e.Misfit(r.Conflict(paths=("a",))), e.Misfit(r.HookBlocked(why="refuses all"))]


def build_loop_control(next_step):
    extend = on_loop.Extend(next_step.iterations)
    return {
        Verb.ACCEPT: on_loop.Accept(),
        Verb.ADOPT: on_loop.Resume(adopt=True),
        Verb.APPROVE: on_loop.Approve("strong"),
        Verb.CANCEL: on_loop.Cancel(),
        Verb.DECLINE: on_loop.Decline(),
        Verb.DISMISS: on_loop.Dismiss(),
        Verb.EXTEND: extend,
        Verb.FIX_COMMAND: on_loop.FixOracle("", "another"),
        Verb.FIX_TEST: on_loop.FixOracle("Mend it."),
        Verb.HAND_OVER: on_loop.HandOver(),
        Verb.REDO: extend,
        Verb.RESUME: on_loop.Resume(),
        Verb.RETRY: on_loop.Resume(),
        Verb.REWIND: on_loop.Rewound("the start", "tree"),
        Verb.SEND_BACK: extend,
        Verb.STEER: on_loop.Steer("A note."),
        Verb.UNDO_REWIND: on_loop.Rewound("before", "tree", undo=True, holds_pass=True),
    }[next_step.verb]


def send(found, event):
    task, effects = step(found.task, event)
    found = replace(found, task=task, loop=found.loop if task.loop_id else None)
    if Effect.LIFT_CAP in effects and found.loop and found.loop.paused_by_cap:
        found = send_to_loop(found, on_loop.Resume())
    return replace(found, is_owned=True) if Effect.START_WORKER in effects else found


def send_to_loop(found, event):
    return replace(found, loop=loop_machine.step(found.loop, event, NOW)[0])


def control(found, event):
    """As `engine/controls.py` does it."""
    if not is_for_task(found, event):
        found = send_to_loop(found, event)
        if found.loop.phase is not Phase.WORKING:
            return found
    elif isinstance(event, on_loop.Extend):
        found = send(found, e.Redo(found.loop, event.iterations))
    is_ending = found.task.state in (TaskState.BLOCKED, TaskState.CANCELLED)
    return found if found.is_owned and not is_ending else send(found, e.Wake(0))


def take(found, next_step):
    match next_step.verb:
        case Verb.DISCARD:
            return send(found, e.Discard(r.Saved(ref="")))
        case Verb.LAND | Verb.LAND_AGAIN | Verb.OPEN_PR:
            return replace(send(found, e.Land(found.loop, MERGING)), is_owned=True)
        case Verb.RUN_AGAIN:
            relisted = e.Relisted(make_task(), "base", found.loop, found.has_worktree)
            return replace(send(found, relisted), has_run=True)
    return control(found, build_loop_control(next_step))


def work(rng, found, preset):
    """One step of whatever process owns the task."""
    task, loop = found.task, found.loop
    if task.state is TaskState.LANDING:
        endings = [
            e.Published(r.Committed(target="main", commit="c")),
            e.Obstructed(r.Obstacle(message="A hook.")),
            *MISFITS,
        ]
        return replace(send(found, rng.choice(endings)), is_owned=False, has_worktree=True)
    if task.state is TaskState.REHEARSING and found.has_line:
        done = Rehearsal(loop_id=loop.loop_id, tree=loop.settled_tree, parent="base", commit="c")
        endings = [e.Rehearsed(done), e.Outdated(), *MISFITS]
        endings += [e.SentBack(loop, MISFITS[0].reason)] * may_send_back(
            task, loop, MISFITS[0].reason
        )
        return replace(send(found, rng.choice(endings)), is_owned=False, has_line=False)
    if rng.random() < 0.03:
        return replace(send(found, FAULT), is_owned=False)
    if task.state not in AT_WORK or (loop and not (loop.awaits_turn or loop.activity)):
        return replace(send(found, e.LoopRested()), is_owned=False, has_worktree=True)
    if not (loop or task.prepared):
        if task.state is TaskState.QUEUED:
            return send(found, e.Started(r.Busy(step="setup")))
        budget = rng.choice([1, 2, 3, 9])
        loop = Loop(preset_name=preset, task="vat", max_iterations=budget, start_tree="tree")
        task = task.replace(base="base", loop_id="1", checked_out=True, prepared=True)
        return replace(found, task=task, loop=set_working(loop), has_worktree=True)
    if not loop:
        return replace(send(found, FAULT), is_owned=False)
    if task.state is not TaskState.WORKING:
        return send(replace(found, task=task.replace(launched=True)), e.Prepared())
    event = random_event(rng, loop)
    if rng.random() < 0.05:
        event = on_loop.TurnWithheld("The run's time was up.")
    is_for_hooks = on_loop.AgentIdle | on_loop.Prompted | on_loop.UsedTool
    return found if isinstance(event, is_for_hooks) else send_to_loop(found, event)


def kill(found):
    loop = found.loop
    found = send_to_loop(found, on_loop.Interrupted(loop.activities)) if loop else found
    return replace(found, is_owned=False, has_run=False, has_line=False)


def play(rng, found, preset):
    chance = rng.random()
    if chance < 0.04:
        return kill(found)
    if found.is_owned:
        return work(rng, found, preset)
    if chance < 0.08:
        return replace(found, **rng.choice([{"has_worktree": False}, {"loop": None}]))
    if chance < 0.14:
        rewind = on_loop.Rewound("the start", "tree")
        return send_to_loop(found, rewind) if found.loop else send(found, e.CancelEarly())
    if found.task.state is TaskState.QUEUED and found.has_run:
        return replace(found, is_owned=True)
    if chance < 0.2 and found.loop and found.loop.has_verifier and found.has_worktree:
        return replace(
            send(send_to_loop(found, on_loop.Regrade()), e.EditedByHand()), is_owned=True
        )
    if found.may_land and not found.is_ready and chance < 0.7:
        return replace(send(found, e.Rehearse(found.loop, MERGING)), is_owned=True, has_line=True)
    steps = [s for s in list_next_steps(found) if s.verb is not Verb.DISCARD or chance > 0.9]
    return take(found, rng.choice(steps)) if steps else found


@pytest.mark.parametrize("preset", ["test-fix", "debug", "investigate"])
def test_every_step_that_a_task_offers_is_accepted_and_changes_something(preset):
    seen = Counter()
    for seed in range(NIGHTS):
        rng, found = random.Random(seed), Situation(make_task(), has_run=True)
        for _ in range(EVENTS):
            with suppress(UserError):
                found = play(rng, found, preset)
            steps = list_next_steps(found)
            assert steps or not found.needs_operator, (seed, found)
            for next_step in steps:
                assert take(found, next_step) != found, (seed, next_step, found)
            seen.update([found.task.state, found.loss])
            if found.task.finished:
                break
    unseen = {kind for kind in (*TaskState, *r.Loss) if not seen[kind]}
    assert unseen == ({TaskState.REHEARSING} if preset == "investigate" else set())


@pytest.mark.parametrize("preset", PRESETS)
def test_every_step_that_a_loop_offers_is_accepted(preset):
    for seed, _, _, loop, _ in transitions(preset):
        if seed > 60:
            break
        loop = distrust(loop) if seed % 10 == 0 else loop
        is_stale = loop.active and seed % 3 == 0
        steps = list_loop_steps(loop, is_stale=is_stale)
        assert steps or not (loop.needs_operator or loop.is_given_up or is_stale), (seed, loop)
        for next_step in steps:
            if next_step.verb is not Verb.ANSWER:  # That is done in the agent's own terminal.
                assert loop_machine.step(loop, build_loop_control(next_step), NOW)[0] != loop
