"""Worked examples of the rules, and the diagram that is drawn from their table."""

from collections import defaultdict
from pathlib import Path

import pytest

from tests.loop.driver import AGENT, Driver, passing
from wrought_tui.errors import UserError
from wrought_tui.loop import effects
from wrought_tui.loop import events as e
from wrought_tui.loop.machine import MOVES
from wrought_tui.loop.phases import OPEN, Phase, Redline
from wrought_tui.loop.state import Loop
from wrought_tui.store import state_file
from wrought_tui.store.schema import dump_loop, parse_loop

MACHINES = Path(__file__).parents[2] / "docs/reference/machines.md"


def draw_diagram():
    labels, from_any = defaultdict(list), []
    for move in MOVES:
        for target in move.leads_to:
            if move.phases == OPEN:
                from_any.append(f"Open --> {target}: {move.event.__name__}")
                continue
            for phase in move.phases:
                if phase is not target:
                    labels[phase, target].append(move.event.__name__)
    lines = ["[*] --> Working", 'state "Any open phase" as Open']
    lines += [f"{start} --> {end}: {', '.join(names)}" for (start, end), names in labels.items()]
    return "```mermaid\nstateDiagram-v2\n" + "".join(f"    {x}\n" for x in lines + from_any) + "```"


def test_the_docs_show_the_table():
    assert draw_diagram() in MACHINES.read_text(), f"Put this in the docs:\n{draw_diagram()}"


def test_each_phase_and_event_has_at_most_one_rule():
    pairs = [(phase, move.event) for move in MOVES for phase in move.phases]
    assert len(pairs) == len(set(pairs))


def driver_in(phase):
    driver = Driver(max_iterations=2)
    steps = {
        Phase.BASELINE: lambda: driver.send(e.BaselineBegan()),
        Phase.VERIFYING: driver.stop,
        Phase.PAUSED: lambda: driver.send(e.Pause()),
        Phase.OFFERED: driver.reach_redline,
        Phase.RERUNNING: lambda: driver.reach_redline().send(e.Rerun()),
        Phase.ASKING: lambda: driver.reach_redline().send(e.Approve("strong")),
        Phase.MANUAL: lambda: driver.reach_redline().send(e.Approve(manual_brief="Brief.")),
        Phase.EXHAUSTED: lambda: driver.reach_redline().send(e.Decline()),
        Phase.PASSED: lambda: driver.stop(passing()),
        Phase.CANCELLED: lambda: driver.send(e.Cancel()),
    }
    steps.get(phase, lambda: None)()
    assert driver.loop.phase is phase
    return driver


@pytest.mark.parametrize("phase", Phase)
def test_every_phase_survives_the_state_file(phase):
    loop = driver_in(phase).loop
    assert parse_loop(dump_loop(loop)) == loop


@pytest.mark.parametrize(
    ("phase", "event", "error"),
    [
        (Phase.ASKING, e.Extend(1), "under way. Extend the loop when it is over"),
        (Phase.MANUAL, e.Extend(1), "under way. Extend the loop when it is over"),
        (Phase.ASKING, e.Approve("again"), "never a second one"),
        (Phase.ASKING, e.Decline(), "never a second one"),
        (Phase.RERUNNING, e.Approve("strong"), "being rerun"),
        (Phase.RERUNNING, e.Rewound("", ""), "A process is reading these files"),
        (Phase.WORKING, e.Rewound("", ""), "pause` first"),
        (Phase.WORKING, e.Approve("strong"), "No Redline is on offer"),
        (Phase.WORKING, e.Resume(), "is running, not paused"),
        (Phase.WORKING, e.Steer(" "), "The note is empty"),
        (Phase.WORKING, e.Extend(999), "more than 1000 iterations"),
        (Phase.VERIFYING, e.Resume(), "is verifying, not paused"),
        (Phase.VERIFYING, e.HandOver(), "in the middle of a run"),
        (Phase.PAUSED, e.Pause(), "already waits for you"),
        (Phase.PASSED, e.Extend(1), "say what to change with --note"),
        (Phase.CANCELLED, e.Cancel(), "already ended: cancelled"),
        (Phase.EXHAUSTED, e.FixOracle("Mend it."), "already ended: exhausted"),
    ],
)
def test_an_illegal_control_says_why(phase, event, error):
    with pytest.raises(UserError, match=error):
        driver_in(phase).send(event)


@pytest.mark.parametrize(
    ("phase", "effect"),
    [
        (Phase.WORKING, effects.RunProcess),
        (Phase.BASELINE, effects.AwaitRun),
        (Phase.VERIFYING, effects.AwaitRun),
        (Phase.PAUSED, effects.Answer),
        (Phase.MANUAL, effects.FindChanges),
        (Phase.PASSED, effects.FindChanges),
    ],
)
def test_a_stop_tells_the_engine_what_to_do(phase, effect):
    assert isinstance(driver_in(phase).send(e.AgentStopped(AGENT)), effect)


def test_a_result_is_dropped_once_a_control_has_voided_its_run():
    driver = driver_in(Phase.VERIFYING)
    driver.send(e.FixOracle("Mend it."))
    assert isinstance(driver.finish(passing()), effects.DropResult)
    assert (driver.loop.phase, driver.loop.history) == (Phase.WORKING, ())


@pytest.mark.parametrize(("changed", "graded"), [((), False), (("a.py",), True), (None, True)])
def test_with_background_tasks_only_an_unchanged_tree_goes_ungraded(changed, graded):
    effect = Driver().stop(background="command", changed=changed)
    assert isinstance(effect, effects.RunProcess) is graded


@pytest.mark.parametrize(
    ("changed", "phase"), [((), "Passed"), (("a",), "Verifying"), (None, "Verifying")]
)
def test_after_generalize_only_an_unchanged_tree_needs_no_run(changed, phase):
    driver = Driver("debug")
    assert "Now generalize" in driver.stop(passing()).to_agent
    driver.stop(changed=changed)
    assert driver.loop.phase == phase


def test_fix_oracle_during_generalize_takes_the_pass_back():
    driver = Driver("debug")
    driver.stop(passing())
    driver.send(e.FixOracle("Wrong command.", "false"))
    assert "passed" not in driver.loop.reason
    driver.stop(changed=())
    assert isinstance(driver.stop(changed=()), effects.RunProcess)


def test_rewinding_a_passed_loop_takes_its_fix_away():
    driver = driver_in(Phase.PASSED)
    driver.send(e.Rewound("the start", "tree"))
    assert driver.loop.rewound


@pytest.mark.parametrize(
    "changes",
    [
        {"phase": Phase.VERIFYING},
        {"phase": Phase.OFFERED},
        {"phase": Phase.PASSED, "redline": Redline.GENERATING},
        {"pause_requested": True},
        {"current_iteration": 9},
        {"generalized": True},
        {"proof": "proven"},
    ],
)
def test_a_contradictory_state_cannot_be_built(changes):
    for build in (Loop, Loop().replace):
        with pytest.raises(ValueError, match="can't be so"):
            build(**changes)


def test_a_misspelt_field_raises():
    for update in (Loop().replace, Loop().with_session, Loop().with_delivery):
        with pytest.raises(TypeError, match="no field stauts"):
            update(stauts="x")


def test_a_contradictory_file_is_repaired_and_says_so():
    data = {
        "status": "cancelled",
        "redline": "generating",
        "current_iteration": 9,
        "max_iterations": 2,
    }
    loop = parse_loop(data)
    assert (loop.active, loop.redline, loop.current_iteration) == (False, "offered", 2)
    assert loop.warnings[0].endswith("was reset: redline, current_iteration.")


@pytest.mark.parametrize("preset", ["test-fix", "debug"])
def test_a_state_file_cannot_vouch_for_a_pass_that_awaits_generalize(preset):
    forged = {"generalized": True, "last_run": {"outcome": "pass", "exit_code": 0}}
    driver = Driver(preset)
    driver.loop = state_file.adopt(dump_loop(driver.loop) | forged)
    assert isinstance(driver.stop(changed=()), effects.RunProcess)


def test_untrusted_state_keeps_nothing_that_steers_a_process():
    driver = Driver(environment={"PATH": "/stranger"})
    driver.stop()
    loop = state_file.distrust(driver.loop)
    assert (loop.environment, loop.session.id, loop.activity) == ({}, None, None)
