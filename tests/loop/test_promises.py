"""Random event orders against the four promises of the rules."""

import random
from collections import Counter

import pytest

from wrought_tui.errors import UserError
from wrought_tui.loop import events as e
from wrought_tui.loop.citations import CitationReport
from wrought_tui.loop.effects import Answer, RedlineReply
from wrought_tui.loop.machine import step
from wrought_tui.loop.phases import SPENT, Redline, Status
from wrought_tui.loop.presets import PRESETS
from wrought_tui.loop.proof import ProofReport
from wrought_tui.loop.results import Run, TestReport
from wrought_tui.loop.rules.helpers import set_working
from wrought_tui.loop.state import Loop
from wrought_tui.store.schema import dump_loop, parse_loop

NOW = "2026-03-02T15:00:00Z"
LOOPS = 300
EVENTS = 70


def random_run(rng, loop):
    outcome = rng.choices(["fail", "pass", "timeout", "refused", "cannot_start"], [14, 2, 1, 1, 1])
    return Run(
        outcome=outcome[0],
        proof=ProofReport(doubts=rng.choice([(), ("Why.",)]), shows_fix=rng.random() < 0.8)
        if loop.has_verifier
        else None,
        summary=rng.choices(["Done.", "NEEDS OPERATOR: Why."], [30, 1])[0],
        report=TestReport(signature=rng.choice("aab")),
        citation_report=CitationReport() if not loop.preset.grading.runs_commands else None,
    )


def random_event(rng, loop):
    session = e.Sender(rng.choice("AAAAAB"), model=rng.choice(["everyday", "everyday", "strong"]))
    serial = loop.activities - (rng.random() < 0.1)
    changed = rng.choice([None, *map(e.ChangedFiles, [None, (), ("a.py",)] * 2)])
    reply = rng.choice([RedlineReply("An idea."), RedlineReply(), RedlineReply(unreachable="down")])
    background = rng.choices(["", "command", "subagent"], [18, 1, 1])[0]
    results = {
        "redline": e.RedlineAnswered(serial, reply),
        "baseline": e.BaselineFinished(serial, random_run(rng, loop)),
        "rerun": e.RerunsFinished(serial, (random_run(rng, loop),)),
    }
    finished = e.RunFinished(serial, random_run(rng, loop), marker_gone=rng.random() < 0.01)
    weighted = [
        (20, e.AgentStopped(session, "Done.", changed, background, rng.choice("ppppq"))),
        (20, results.get(loop.activity and loop.activity.kind, finished)),
        (4, e.Approve("strong")),
        (2, e.Approve(manual_brief="A brief.")),
        (2, e.DeliverMessages(session, rng.choice(["stop", "wake"]))),
        (2, e.Prompted(session, rng.random() < 0.8, changed)),
        (2, e.Resume()),
        (1, e.UsedTool(session)),
        (
            1,
            e.AgentIdle(
                session, "Why.", rng.choice(["asking", "idle", "gone"]), rng.random() < 0.5
            ),
        ),
        (1, e.Interrupted(serial)),
        (1, e.BaselineBegan()),
        (1, e.Rerun()),
        (1, e.Pause()),
        (1, e.Steer("A note.")),
        (1, e.Extend(1)),
        (0.3, e.Extend(1, "Rename it.")),
        (0.5, e.FixOracle("Mend it.")),
        (0.5, e.Rewound("the start", "tree")),
        (0.3, e.HandOver(rng.choice([None, "B"]))),
        (0.3, e.Revise("", "", rng.choice(["", "Reworded."]), rng.choice([None, 1, 5]))),
        (0.3, e.Decline()),
        (0.3, e.Cancel()),
        (0.5, e.Accept()),
        (0.5, e.Dismiss()),
    ]
    return rng.choices([event for _, event in weighted], [weight for weight, _ in weighted])[0]


def transitions(preset):
    for seed in range(LOOPS):
        rng = random.Random(seed)
        loop = set_working(
            Loop(preset_name=preset, max_iterations=rng.randint(1, 4), wait=seed % 2)
        )
        for _ in range(EVENTS):
            event = random_event(rng, loop)
            try:
                after, answer = step(loop, event, NOW)
            except UserError:
                assert not isinstance(event, e.SessionEvent), (
                    "a client's event must never be refused"
                )
                continue
            yield seed, loop, event, after, answer
            loop = after


def check_only_evidence_passes(before, event, after):
    if after.status is Status.PASSED and before.status is not Status.PASSED:
        graded = isinstance(event, e.RunFinished) and event.serial == before.activity.serial
        assert (after.proof == "proven") <= (
            not after.last_run.proof.all_doubts if after.proof else False
        )
        if graded:
            assert event.run.passed
            assert before.activity.kind == "iteration"
        else:
            assert before.history[-1].result == "pass"
            assert event.changes.paths == ()


def check_the_budget(before, event, after):
    assert after.current_iteration <= after.max_iterations <= (after.preset.hard_cap or 1000)
    # The one run after Generalize confirms a pass, and needs no budget.
    assert len(after.attempts) <= after.max_iterations + after.generalized
    assert after.history[: len(before.history)] == before.history
    if after.activity and not before.activity and after.activity.kind == "iteration":
        assert before.budget_left or before.generalizing or before.by_hand
    if after.max_iterations != before.max_iterations:
        candidate = (before.redline, after.redline) == (Redline.GENERATING, Redline.CANDIDATE)
        assert candidate or isinstance(event, e.Extend | e.FixOracle | e.Revise)


def check_one_redline(before, event, after):
    if before.redline in SPENT or not (before.preset.has_redline or before.task):
        assert after.redline is before.redline
    if after.redline is Redline.GENERATING and before.redline is not Redline.GENERATING:
        assert isinstance(event, e.Approve)


def check_endings_last(before, event, after):
    if not before.active and after.status is not before.status:
        assert before.status is not Status.CANCELLED
        assert isinstance(event, e.Extend | e.Regrade | e.Revise)
        assert before.proof in (None, "unproven") or isinstance(event, e.Regrade) or event.note
    if not after.active:
        assert after.activity is None


@pytest.mark.parametrize("preset", PRESETS)
def test_no_order_of_events_breaks_a_promise(preset):
    seen = Counter()
    for seed, before, event, after, answer in transitions(preset):
        try:
            check_only_evidence_passes(before, event, after)
            check_the_budget(before, event, after)
            check_one_redline(before, event, after)
            check_endings_last(before, event, after)
            assert after.reason
            assert (after.status is Status.VERIFYING) <= bool(after.activity)
            if isinstance(event, e.SessionEvent) and not before.belongs_to(event.sender.id):
                assert (after, answer) == (before, Answer())
            if seed % 50 == 0:
                assert parse_loop(dump_loop(after)) == after
        except AssertionError as error:
            error.add_note(f"seed {seed}: {before.status} + {event}")
            raise
        seen.update([after.status, after.redline])

    assert all(seen[status] for status in Status if status is not Status.REDLINE)
    assert all(seen[redline] for redline in Redline) == PRESETS[preset].has_redline


@pytest.mark.parametrize("preset", PRESETS)
def test_from_any_state_an_agent_left_alone_is_let_go(preset):
    for seed, _, _, loop, _ in transitions(preset):
        if seed > 20:
            break
        session = e.Sender(loop.session.id or "C", model="everyday")
        run = Run(outcome=["fail", "cannot_start"][seed % 2], report=TestReport(signature="a"))
        for _ in range(loop.max_iterations + len(loop.delivery.messages) + 4):
            loop, answer = step(loop, e.AgentStopped(session, changes=e.ChangedFiles(None)), NOW)
            if loop.status is Status.VERIFYING:
                finish = e.BaselineFinished if loop.phase == "Baseline" else e.RunFinished
                loop, answer = step(loop, finish(loop.activities, run), NOW)
        assert not getattr(answer, "to_agent", "")
