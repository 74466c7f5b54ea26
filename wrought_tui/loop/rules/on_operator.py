"""What the operator's controls do to a loop."""

import re

from wrought_tui.errors import UserError
from wrought_tui.loop import events
from wrought_tui.loop.effects import Answer, RuleResult
from wrought_tui.loop.messages import to_agent, to_operator
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.results import Iteration
from wrought_tui.loop.rules.helpers import (
    add_budget,
    drop_expectations,
    end_loop,
    pop_messages,
    queue_message,
    set_working,
)
from wrought_tui.loop.session import MessageKind, Session
from wrought_tui.loop.state import Loop
from wrought_tui.text import pluralize

MAX_NOTE = 20_000
_MAX_CORRECTION = 1500
_PART = 4500
_REVISED = (
    *("timeout", "repeat", "test_globs", "junit"),
    *("wants_proof", "ignore_known_failures", "verifier_is_suite", "verifier_derived"),
)
_CANCELLED = {
    "operator": "Cancelled by the operator.",
    "agent": "Cancelled by the agent.",
    "state file": "Cancelled through the state file (active: false).",
    "marker": "Cancelled: its marker was removed before the evidence was enough.",
}


def cancel(loop: Loop, event: events.Cancel, now: str) -> RuleResult:
    # While it is graded, the agent waits in its stop and needs no halt.
    at_work = bool(loop.session.id) and not loop.session.idle and loop.phase is not Phase.VERIFYING
    at_work &= not loop.task  # Its worker ends the agent.
    row = Iteration(iteration=loop.current_iteration, result="cancelled", timestamp=now)
    loop = end_loop(loop, Phase.CANCELLED, _CANCELLED[event.by], now, cancelled_by=event.by)
    loop = loop.with_delivery(messages=(), halt_owed=event.by == "operator" and at_work)
    return loop.replace(history=(*loop.history, row)), Answer()


def pause(loop: Loop, event: events.Pause, now: str) -> RuleResult:
    return loop.enter(Phase.PAUSED, to_operator.PAUSED), Answer()


def pause_after_run(loop: Loop, event: events.Pause, now: str) -> RuleResult:
    reason = "The verifier is running, and the loop pauses after it."
    return loop.enter(loop.phase, reason, pause_requested=True), Answer()


def withdraw_pause(loop: Loop, event: events.Resume, now: str) -> RuleResult:
    if not loop.pause_requested:
        raise UserError(to_operator.explain_illegal_move(loop, event))
    return loop.enter(loop.phase, loop.preset.grading.running, pause_requested=False), Answer()


def resume(loop: Loop, event: events.Resume, now: str) -> RuleResult:
    if loop.phase is Phase.WORKING and not loop.session.waiting:
        raise UserError(to_operator.explain_illegal_move(loop, event))
    if loop.phase is Phase.WORKING and loop.session.asking:
        raise UserError("The agent waits for an answer in its own terminal. Give it there.")
    if not (event.adopt and loop.session.id is None):
        loop = queue_message(loop, "nudge", to_agent.CARRY_ON)
    return set_working(loop.with_session(waiting=""), failed_starts=0), Answer()


def steer(loop: Loop, event: events.Steer, now: str) -> RuleResult:
    return _queue_note(loop, "steer", _check_note(event.text)), Answer()


def _check_note(text: str, most: int = MAX_NOTE) -> str:
    if not text.strip():
        raise UserError("The note is empty. Say what the agent should know.")
    if len(text) > most:
        raise UserError(f"The note is over {most:,} characters. Put it in a file, and name that.")
    return text.strip()


def _queue_note(loop: Loop, kind: MessageKind, note: str) -> Loop:
    """A client cuts a long answer of a hook's, so a long note goes in parts."""
    parts = re.findall(rf"(?s).{{1,{_PART}}}(?:\n|$)|.{{{_PART}}}", note)
    for number, part in enumerate(map(str.rstrip, parts)):
        loop = queue_message(loop, kind, part if number else to_agent.relay_note(part))
    return loop


def extend(loop: Loop, event: events.Extend, now: str) -> RuleResult:
    text = f"{to_agent.announce_budget(event.iterations)} {to_agent.CARRY_ON}"
    loop = queue_message(_grant(loop, event), "nudge", text)
    return _queue_note(loop, "steer", event.note and _check_note(event.note)), Answer()


def reopen(loop: Loop, event: events.Extend, now: str) -> RuleResult:
    loop = set_working(drop_expectations(_grant(loop, event)), ended_at="", closing_note="")
    loop = queue_message(loop, "task", to_agent.ask_to_retry(loop, event.iterations))
    return _queue_note(loop, "task", event.note and _check_note(event.note)), Answer()


def _grant(loop: Loop, event: events.Extend) -> Loop:
    if event.iterations < 1:
        raise UserError("Extend by one iteration or more.")
    return add_budget(loop, event.iterations)


def fix_oracle(loop: Loop, event: events.FixOracle, now: str) -> RuleResult:
    if not loop.has_verifier:
        raise UserError("An investigation has no test to mend. Use `wrought-tui steer`.")
    verifier = event.verifier or loop.verifier_command
    regression = loop.regression_command if event.regression is None else event.regression
    is_derived = loop.regression_derived and event.regression is None
    changes = {
        "verifier": (loop.verifier_command, verifier),
        "regression check": (loop.regression_command, regression),
    }
    warnings = [
        f"The operator changed the {name} from `{old}`."
        for name, (old, new) in changes.items()
        if old != new
    ]
    note = _check_note(event.note, _MAX_CORRECTION) if event.note or not warnings else ""
    if loop.generalizing:
        # That pass was the faulty test's word, so it no longer counts.
        loop = loop.replace(generalized=False, last_run=None)
    if verifier != loop.verifier_command:
        loop = loop.replace(verifier_is_suite=event.verifier_is_suite, verifier_derived=False)
        regression = event.derived if is_derived else regression
    if warnings:
        if loop.phase is Phase.PAUSED and not loop.oracle_fixes:
            loop, _ = pop_messages(loop, "task")  # That feedback is about the old commands.
        loop = _change_commands(loop.with_warnings(*warnings), verifier, regression, is_derived)
    loop = loop.replace(regression_derived=is_derived)
    # Leaving the phase voids a run under way, which grades with the faulty test.
    loop = set_working(
        add_budget(drop_expectations(loop), 1),
        oracle_fixes=(*loop.oracle_fixes, note or " ".join(warnings)),
        tests_excused=loop.tests_excused or bool(note),
        required_tests={},
        settled_tree="",
        failed_starts=0,
    )
    tell = to_agent.announce_commands if warnings else to_agent.ask_to_mend_test
    return queue_message(loop, "task", tell(loop, note)), Answer()


def _change_commands(loop: Loop, verifier: str, regression: str, is_derived: bool) -> Loop:
    known = None
    if not loop.can_prove:  # No new baseline can be taken, so only the old one is of use.
        known = loop.regression_baseline if regression == loop.regression_command else None
        regression = "" if is_derived and not known else regression
    return loop.replace(
        verifier_command=verifier,
        regression_command=regression,
        regression_derived=is_derived,
        ignore_known_failures=loop.ignore_known_failures or bool(is_derived and regression),
        # What the old commands found says nothing about the new ones.
        baseline=None,
        regression_baseline=known,
        last_run=None,
        baseline_owed=loop.can_prove,
    )


def revise(loop: Loop, event: events.Revise, now: str) -> RuleResult:
    spent, new = loop.current_iteration, event.commands
    is_open = loop.phase in (Phase.WORKING, Phase.PAUSED)
    budget = max(event.budget or loop.max_iterations, spent + is_open)
    loop = loop.replace(subject=event.subject, title=event.title)
    loop = loop.replace(max_iterations=min(budget, loop.iteration_cap))
    if not (new or event.note):
        if is_open or loop.phase is Phase.PASSED or not (event.budget and loop.budget_left):
            return loop, Answer()
        loop = set_working(drop_expectations(loop), ended_at="", closing_note="")
        return queue_message(loop, "task", to_agent.ask_to_retry(loop, budget - spent)), Answer()
    # A pass would drop whatever the agent has yet to hear.
    has_news = loop.delivery.holds("steer") or (
        loop.delivery.holds("task", "notice") and not loop.grading_owed
    )
    is_graded_first = not (event.note or has_news)
    # The edit brings one iteration for that grading, or for an agent that has none left.
    needs_one = (is_graded_first and not loop.grading_owed) or not loop.budget_left
    loop = _reopen_for_grading(add_budget(loop, needs_one))
    loop = loop.replace(by_hand=False, grading_owed=is_graded_first, failed_starts=0)
    if new:
        loop = loop.replace(**{name: getattr(new, name) for name in _REVISED}, required_tests={})
        commands = new.verifier_command, new.regression_command
        loop = _change_commands(loop, *commands, new.regression_derived)
        loop = queue_message(loop, "task", to_agent.announce_commands(loop, ""))
    return _queue_note(loop, "task", event.note), Answer()


def send_pass_back(loop: Loop, event: events.Extend, now: str) -> RuleResult:
    is_unproven = loop.proof is Proof.UNPROVEN
    has_note = event.note or loop.delivery.holds("steer")
    if not (is_unproven or (has_note and loop.has_verifier)):
        raise UserError(to_operator.explain_illegal_move(loop, event))
    explain = to_agent.explain_send_back if is_unproven else to_agent.ask_for_revision
    text = explain(loop, event.iterations)
    loop = queue_message(_reopen_for_grading(_grant(loop, event)), "task", text)
    return _queue_note(loop, "task", event.note and _check_note(event.note)), Answer()


def regrade(loop: Loop, event: events.Regrade, now: str) -> RuleResult:
    if not (loop.task and loop.has_verifier):
        raise UserError("Only a task with a verifier has a worktree to grade again.")
    loop, _ = pop_messages(loop, "task", "notice", "nudge")  # They are about other files.
    return _reopen_for_grading(loop).replace(by_hand=True), Answer()


def _reopen_for_grading(loop: Loop) -> Loop:
    outdated = (*loop.doubts, to_operator.UNHEARD_NOTE)
    has_passed = loop.phase is Phase.PASSED and loop.last_run
    return set_working(
        drop_expectations(loop),
        warnings=tuple(warning for warning in loop.warnings if warning not in outdated),
        reviewed_tree=loop.last_run.tree if has_passed and loop.last_run else loop.reviewed_tree,
        last_run=None,
        rewound=False,
        review_pending=None,
        ended_at="",
        closing_note="",
    )


def accept(loop: Loop, event: events.Accept, now: str) -> RuleResult:
    if loop.proof is not Proof.UNPROVEN:
        raise UserError(to_operator.explain_illegal_move(loop, event))
    reason = f"Accepted by the operator, with {pluralize(len(loop.doubts), 'doubt')}."
    return loop.enter(Phase.PASSED, reason, proof=Proof.ACCEPTED), Answer()


def dismiss(loop: Loop, event: events.Dismiss, now: str) -> RuleResult:
    if loop.dismissed:
        raise UserError(f"{loop.label} is already dismissed.")
    return loop.replace(dismissed=True), Answer()


def note_rewind(loop: Loop, event: events.Rewound, now: str) -> RuleResult:
    if loop.phase is Phase.PASSED:
        loop = loop.replace(rewound=not event.holds_pass)
    trees = loop.undo_trees[:-1] if event.undo else (*loop.undo_trees, event.saved_tree)
    # An ended loop that no session ever owned has nobody to tell.
    if loop.active or loop.session.id:
        loop = queue_message(loop, "notice", to_agent.announce_rewind(event.to))
    return loop.replace(undo_tree="".join(trees[-1:]), earlier_undo_trees=trees[:-1]), Answer()


def hand_over(loop: Loop, event: events.HandOver, now: str) -> RuleResult:
    old, new_id = loop.session, event.session_id
    if loop.task:
        raise UserError("A task's agent is launched by `wrought-tui run`, so it has no handover.")
    if new_id is not None and new_id == old.id:
        raise UserError(f"Session {new_id} already owns this loop.")
    former_id = old.id or old.former_id or ""
    loop = loop.replace(
        session=Session(id=new_id, former_id=former_id, client=old.client, idle=bool(new_id))
    )
    if loop.delivery.expected_reply != "generalize":
        loop = loop.with_delivery(expected_reply=None)
    text = to_agent.announce_handover(loop)
    if all(message.text != text for message in loop.delivery.messages):
        loop = queue_message(loop, "task", text)
    return set_working(loop) if loop.phase is Phase.WORKING else loop, Answer()
