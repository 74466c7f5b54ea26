"""A loop that is graded by a command says these things to its agent."""

from wrought_tui.loop.messages import parts
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.text import join_paragraphs, one_line, pluralize

_NO_SHORTCUTS = "Fix the cause: deleting, skipping or weakening a test is no fix."


def assign_task(loop: Loop) -> str:
    return join_paragraphs(
        parts.format_subject(loop),
        parts.format_commands(loop),
        "When you are done, stop, with a short summary of what you changed. The verifier then "
        f"runs by itself, and sends you back if it fails, {pluralize(loop.max_iterations, 'time')} "
        f"at most. {_NO_SHORTCUTS} Claim no fix until it has passed.",
    )


def ask_to_try_again(before: Loop, loop: Loop, run: Run) -> str:
    # An agent that didn't run `start` itself may never have seen its task.
    unbriefed = loop.started_by == "operator" and not before.attempts
    return join_paragraphs(
        parts.format_heading(loop, "Investigate"),
        parts.describe_failure(before, loop, run),
        assign_task(loop) if unbriefed else f"{_NO_SHORTCUTS} Then stop, to be verified again.",
    )


def ask_to_report_pass(loop: Loop, run: Run) -> str:
    result = one_line(run.report.result_line) or "exit 0"
    evidence = [parts.format_commands(loop), f"Result: {run.verifier_line or result}"]
    if run.step == "regression":
        evidence.append(f"Regression result: {result}")
    elif loop.preset.asks_regression:
        evidence.append("No regression check ran.")
    evidence += [f"Capsules: docs/capsules/{loop.capsule_name}/", parts.format_warnings(loop)]
    success = parts.format_success(loop)
    return join_paragraphs(
        parts.format_heading(loop, "Passed"),
        f"wrought-tui: passed. Edit nothing. Report that {success}, with this evidence:",
        "\n".join(evidence),
    )
