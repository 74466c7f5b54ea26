"""The task's table, move by move."""

import ast
from pathlib import Path

import pytest

from tests.loop.driver import Driver, failing, passing
from wrought_tui.errors import UserError
from wrought_tui.loop.proof import Proof
from wrought_tui.store.upgrades import upgrade_task
from wrought_tui.task import events as e
from wrought_tui.task import reasons as r
from wrought_tui.task.machine import MOVES, OPEN, Effect, step
from wrought_tui.task.messages import describe_reason
from wrought_tui.task.spec import TaskSpec
from wrought_tui.task.state import Task, TaskState

ROOT = Path(__file__).parents[2]
FAULT = e.Faulted(r.Fault(message="`setup` failed."))
MERGING = r.Busy(step="merge")


def make_task(state="queued", spec=None, **fields):
    spec = TaskSpec(**{"name": "vat", "source": "a.toml", "verifier": "check"} | (spec or {}))
    return Task(project="", worktree="", branch="wrought/vat", spec=spec, state=state, **fields)


def make_loop(run=None):
    driver = Driver(task="vat")
    driver.stop(run)
    return driver.loop


def relist(loop=None, head="base", has_worktree=True, **spec):
    return e.Relisted(make_task(spec=spec), head, loop, has_worktree)


PASSED, FAILED = make_loop(passing()), make_loop(failing("a"))
BEGUN = {"base": "base", "launched": True, "checked_out": True, "prepared": True}


@pytest.mark.parametrize(
    ("state", "event", "after", "effects"),
    [
        ("working", FAULT, "blocked", (Effect.NOTIFY,)),
        ("cancelled", FAULT, "cancelled", ()),
        ("cancelled", e.Prepared(), "cancelled", ()),
        ("discarded", e.LoopRested(), "discarded", ()),
        ("cancelled", e.Wake(0), "queued", (Effect.START_WORKER,)),
        ("resting", relist(PASSED), "resting", ()),
        ("resting", relist(PASSED, has_worktree=False), "queued", (Effect.LIFT_CAP,)),
        ("resting", relist(FAILED), "queued", (Effect.LIFT_CAP,)),
        ("rejected", relist(PASSED), "rejected", ()),
        ("landed", relist(), "landed", ()),
        ("landed", relist(source="moved.toml"), "landed", ()),
        ("landed", relist(prompt="Another."), "queued", ()),
        ("resting", e.Land(PASSED, MERGING), "landing", ()),
        ("landing", e.Misfit(r.Conflict(paths=("a",))), "rejected", (Effect.NOTIFY,)),
        ("landing", e.Obstructed(r.Obstacle(message="A hook.")), "resting", ()),
        ("rejected", e.Redo(PASSED, 2), "queued", ()),
        ("rejected", e.Discard(r.Saved(ref="")), "discarded", ()),
    ],
)
def test_a_move(state, event, after, effects):
    task, found = step(make_task(state, **BEGUN), event)
    assert (task.state, found) == (after, effects)


@pytest.mark.parametrize(
    ("state", "event", "words"),
    [
        ("resting", e.Land(FAILED, MERGING), "has not passed"),
        ("resting", e.Land(PASSED.replace(proof=Proof.UNPROVEN), MERGING), "unproven"),
        ("resting", e.Land(PASSED.replace(rewound=True), MERGING), "rewind"),
        ("queued", e.Redo(PASSED, 2), "already been sent back"),
        ("rejected", e.Redo(PASSED, 5000), "1 to 1000"),
        ("landed", e.Discard(r.Saved(ref="")), "already landed"),
        ("discarded", e.Wake(0), "already discarded"),
    ],
)
def test_a_control_that_fits_no_move_says_why(state, event, words):
    with pytest.raises(UserError, match=words):
        step(make_task(state, **BEGUN), event)


def test_only_the_machine_sets_a_state():
    with pytest.raises(TypeError, match="Only an event"):
        make_task().replace(state=TaskState.LANDED)
    ways_round = [
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "wrought_tui").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr == "model_copy"
    ]
    assert sorted(ways_round) == ["wrought_tui/loop/record.py", "wrought_tui/task/machine.py"]


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({"state": "landed", "landing": True}, "landed"),
        ({"state": "blocked", "failed_landing": "A conflict.", "landing": True}, "rejected"),
        ({"state": "resting", "landing": True, "cancelled": True}, "landing"),
        ({"state": "resting", "cancelled": True}, "cancelled"),
        ({"state": "blocked"}, "blocked"),
    ],
)
def test_the_flags_of_0_2_become_states(fields, state):
    old = {"format": 1, "project": "", "worktree": "", "spec": {"name": "vat"}, "reason": "Why."}
    task = Task.model_validate(upgrade_task(old | fields))
    assert (task.state, task.branch, describe_reason(task)) == (state, "wrought/vat", "Why.")


def draw_diagram():
    labels = {}
    for move in MOVES:
        states = move.states
        if set(OPEN) <= set(states):
            states = ("open", *(state for state in states if state not in OPEN))
        for state in states:
            if move.leads_to not in (None, state):
                labels.setdefault((state, move.leads_to), {})[move.event.__name__] = None
    lines = ["[*] --> queued", f'state "{", ".join(OPEN)}" as open']
    lines += [f"{start} --> {end}: {', '.join(names)}" for (start, end), names in labels.items()]
    return "```mermaid\nstateDiagram-v2\n" + "".join(f"    {line}\n" for line in lines) + "```"


def test_the_diagram_in_the_docs_is_the_table():
    diagram = draw_diagram()
    assert diagram in (ROOT / "docs/reference/machines.md").read_text(), f"Put in:\n{diagram}"
