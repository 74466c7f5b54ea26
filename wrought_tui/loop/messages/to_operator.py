"""The operator reads these short lines, in a terminal or on the dashboard."""

from collections.abc import Iterator

from wrought_tui.loop import events
from wrought_tui.loop.messages.next_steps import describe_steps
from wrought_tui.loop.next_steps import list_loop_steps
from wrought_tui.loop.phases import ACTIVITY_IN, GRADING, Phase, Redline, Status
from wrought_tui.loop.proof import CHECK_TITLES, Check, Proof
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.text import one_line, pluralize, to_sentence

PAUSED = "Paused by the operator."
UNHEARD_NOTE = "A note came too late for the agent. `extend 1` sends it."
UNTRUSTED = "The state file may have come with a clone or an archive."
RUNNING_CHECK = {
    "second_tests": "second tests are written without sight of the fix, and run",
    "without_fix": "the tests run without the fix, and should fail",
    "original_tests": "the original tests run on the new code",
    "repeat": "the verifier runs again on the real files",
}
RUNNING_STEP = {
    "baseline": "Running the new commands on the starting files, for a baseline.",
    "verifier": "The verifier is running.",
    "regression": "The regression check is running.",
} | {name: f"Proving: {doing}." for name, doing in RUNNING_CHECK.items()}
CHECK_MARKS = {"held": "✓", "failed": "✗", "skipped": "–", "unknown": "?"}
_STANDINGS = {
    Proof.PROVEN: "passed and proven",
    Proof.UNPROVEN: "passed but UNPROVEN",
    Proof.ACCEPTED: "passed and accepted",
    Proof.UNCHECKED: "passed, unchecked",
}


def describe_standing(loop: Loop) -> str:
    """Return the status, and for a pass how much it is worth."""
    return _STANDINGS[loop.proof] if loop.proof else loop.status.value


def describe_pass(loop: Loop, run: Run) -> str:
    """Return the `reason` of a loop that passes. Agents see it too, so it omits the scan."""
    after = f"after {pluralize(loop.current_iteration, 'iteration')}"
    if run.proof and run.proof.all_doubts:
        return f"Unproven {after}. {(*run.proof.doubts, 'The change needs a review.')[0]}"
    no_regression = loop.preset.asks_regression and loop.runs_only_verifiers_tests
    verified = "Proven" if run.proof else loop.preset.grading.verified
    return f"{verified} {after}.{' No regression check ran.' if no_regression else ''}"


def describe_repetition(loop: Loop, run: Run, times: int) -> str:
    """Return the `reason` of a loop that reaches Redline."""
    if run.outcome == "refused":
        return f"Refused {times} times: {run.cause}."
    if loop.changed_nothing:
        return f"Same failure {times} times, and the agent changed nothing. Is it able to work?"
    return f"Same failure {times} times. Is the test right?"


def quote_call(run: Run) -> str:
    return run.call_for_operator and f"The agent needs you: “{run.call_for_operator}”"


def format_check(check: Check) -> str:
    return f"{CHECK_MARKS[check.result]} {CHECK_TITLES[check.name]:16} {check.detail}"


def describe_progress(loop: Loop) -> str:
    """Return the `reason` of a working loop."""
    if loop.session.id is None and loop.session.former_id is not None:
        return "Waiting for another session to take over, at its next prompt or stop."
    if loop.generalizing:
        return "The tests pass. The agent is looking for the same bug elsewhere."
    if loop.redline is Redline.CANDIDATE and loop.escalation.reply:
        return "The agent is testing the Redline candidate."
    if loop.last_run and loop.last_run.reproduces:
        return "Reproduced by a new test, at no cost. The agent is working on the fix."
    if loop.last_run:
        left = pluralize(loop.max_iterations - loop.current_iteration, "iteration")
        idle = " The agent had changed nothing." if loop.last_run.changed == () else ""
        return f"{to_sentence(loop.last_run.verdict)}{idle} The agent has {left} left."
    if loop.session.id is None and not loop.task:
        return "Waiting for an agent: the first session that stops takes the loop."
    return "The agent is working, and is checked when it stops."


def format_status(loop: Loop) -> str:
    budget = f"{loop.current_iteration}/{loop.max_iterations}"
    name = one_line(loop.task or loop.finding_id, 60)
    return f"wrought-tui: {name} {describe_standing(loop)} {budget}. {loop.reason}"


def suggest_next_step(loop: Loop) -> str:
    """Name the commands that move a loop on, if it won't move by itself."""
    steps = describe_steps(list_loop_steps(loop), loop.task)
    return steps and f"Next: {steps}."


def describe_redline(loop: Loop) -> str:
    cost = loop.escalation.cost_usd
    price = "" if cost is None else f"It cost ${cost:.4f}."
    return " ".join(filter(None, (f"{loop.redline}.", loop.escalation.outcome, price)))


def describe_delivery(loop: Loop) -> str:
    if not loop.delivery.messages or loop.phase is Phase.MANUAL:
        return ""
    if loop.status in (Status.PAUSED, Status.REDLINE):
        return "A message waits for the agent until the loop goes on."
    if loop.task:
        return "The task's worker brings it to the agent." if loop.active else ""
    return "A message waits for the agent. If it can't be woken, send it any prompt."


def explain_illegal_move(loop: Loop, event: events.Event) -> str:
    """Say why an event does not apply in the loop's present phase."""
    next_step = suggest_next_step(loop)
    match event:
        case events.Approve() | events.Decline() | events.Rerun():
            if loop.redline is Redline.GENERATING:
                return "The Redline pass is already under way, and there is never a second one."
            if loop.phase is Phase.RERUNNING:
                return "The verifier is being rerun. Try again when that is over."
            return (
                f"No Redline is on offer: {loop.label} is {loop.status}, and its Redline is "
                f"{loop.redline}. One is offered when the budget is spent on a repeated failure."
            )
        case events.Accept():
            standing = describe_standing(loop)
            return f"Only an unproven pass can be accepted, and {loop.label} is {standing}."
        case events.Dismiss():
            standing = describe_standing(loop)
            return f"Only an exhausted loop can be dismissed, and {loop.label} is {standing}."
        case events.BaselineBegan():
            return f"{loop.label} has moved on, so no baseline was run."
        case events.Extend() if loop.phase is Phase.PASSED and loop.has_verifier:
            return f"{loop.label} has passed. To send it back, say what to change with --note."
        case events.Regrade() if loop.active:
            return f"{loop.label} is {loop.status}. Run `wrought-tui pause` first."
        case _ if not loop.active:
            return f"{loop.label} has already ended: {describe_standing(loop)}. Start a new loop."
        case events.Pause():
            return f"{loop.label} already waits for you. {next_step}"
        case events.Extend():
            return "The Redline pass is under way. Extend the loop when it is over."
        case events.Rewound() if loop.phase in ACTIVITY_IN and loop.phase not in GRADING:
            return "A process is reading these files. Rewind when it is over."
        case events.Rewound():
            return "The agent may be editing files. Run `wrought-tui pause` first."
        case events.HandOver():
            return "The present session is in the middle of a run. Hand over after it."
    return f"{loop.label} is {loop.status}, not paused. {next_step}".strip()


def format_proof(run: Run) -> str:
    """Return the section that ends the log of a run whose pass was checked."""
    if not run.proof:
        return ""
    outcome = to_sentence(run.proof.outcome if run.passed else run.verdict)
    lines = [*map(format_check, run.proof.checks), "", outcome, *run.proof.doubts]
    return "\n## Proof\n\n" + "".join(f"{line}\n" for line in lines)


def advise_on_baseline(loop: Loop) -> Iterator[str]:
    """Yield what the baseline shows to be wrong with the loop's commands."""
    for run in filter(None, (loop.baseline, loop.regression_baseline)):
        mend = (
            f"`{run.step}` in the list"
            if loop.task
            else f"`wrought-tui fix-oracle --{run.step} CMD`"
        )
        longer = (
            "raise `timeout`" if loop.task else "cancel and start again with a longer --timeout"
        )
        if run.outcome == "cannot_start":
            yield f"{run.verdict}. Install what is missing, or correct the command with {mend}."
        elif run.outcome == "timeout":
            yield (
                f"{run.verdict}, as each iteration may. Unless hanging is the bug, narrow it with "
                f"{mend}, or {longer}."
            )
        elif run.step == "verifier" and run.outcome == "fail" and run.report.says_nothing:
            yield (
                "the verifier's output names no test and no totals. So a skipped or dropped test "
                "can't be named, and the same failure is harder to tell. If it can write JUnit "
                "XML, give that to --junit."
            )
        elif run.step == "regression" and not (run.passed or loop.ignore_known_failures):
            yield (
                "the regression check is already red. To set its failures aside, cancel and start "
                "again with --ignore-known-failures."
            )
