"""A loop that is graded by a command says these things to its agent."""

from wrought_tui.loop.messages import parts
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.text import join_paragraphs, one_line, pluralize

_NO_SHORTCUTS = "Fix the cause: deleting, skipping or weakening a test is no fix."
_WAY_OUT = (
    "If you are blocked, or a test itself is wrong, don't work round it: end your message with a "
    "line `NEEDS OPERATOR: reason`."
)
WRITE_A_TEST = (
    "No test shows this problem yet. Write one that the verifier runs, and that fails without "
    "your change. You may stop once with only that test: a failure then costs no budget."
)


def assign_task(loop: Loop) -> str:
    left = pluralize(loop.max_iterations - loop.current_iteration, "iteration")
    return join_paragraphs(
        parts.format_subject(loop),
        parts.format_commands(loop),
        WRITE_A_TEST * (loop.lacks_test and not (loop.reproduction or loop.excused_tests)),
        "When you are done, stop, with a short summary of what you changed. The verifier then "
        f"runs by itself, and sends you back if it fails. You have {left}. {_NO_SHORTCUTS} "
        f"Claim no fix until it has passed. {_WAY_OUT}",
    )


def ask_to_try_again(before: Loop, loop: Loop, run: Run) -> str:
    failing = set(run.report.failing)
    if run.proof and run.proof.blames_tests:
        advice = (
            f"Put those tests back as they were, and fix the code. New tests may stay. {_WAY_OUT}"
        )
    elif run.proof and run.proof.second_tests and run.proof.second_tests.is_shown:
        advice = (
            "Your own tests pass. This one was written from the problem alone, by someone who has "
            "not seen your change, and it is not among your files. There are others like it, which "
            "you won't see. So find what your fix misses or breaks in general, mend that, add a "
            "test of your own for it, and stop. If this test asks for something wrong, change "
            "nothing, and end your message with a line `NEEDS OPERATOR: reason`."
        )
    elif run.proof and run.proof.has_failed("repeat"):
        advice = f"A pass has to hold every time. Find what varies between runs. {_WAY_OUT}"
    elif run.step == "regression" and failing and failing <= set(loop.known_failures):
        advice = f"These failures are older than your change, and may not be yours. {_WAY_OUT}"
    else:
        advice = f"{_NO_SHORTCUTS} Then stop, to be verified again. {_WAY_OUT}"
    # An agent that didn't run `start` itself may never have seen its task.
    first = not (before.attempts or before.reproduction)
    unbriefed = first and loop.started_by == "operator" and not loop.task
    return join_paragraphs(
        parts.format_heading(loop, "Investigate"),
        parts.describe_failure(before, loop, run),
        join_paragraphs(f"Your task: {parts.format_subject(loop)}", parts.format_commands(loop))
        if unbriefed
        else "",
        advice,
    )


def ask_for_test(loop: Loop, run: Run) -> str:
    return join_paragraphs(
        parts.format_heading(loop, "Reproduce"),
        "wrought-tui: the verifier passes, but it would pass without a fix too, so no test shows "
        "one. No budget was spent.",
        f"Your task: {parts.format_subject(loop)}\n{parts.format_commands(loop)}",
        "Add a test that the verifier runs, that fails on the code as it first was, and that "
        "passes with your change. Then stop. If you can't reproduce the problem, or no test can "
        "show it, say so on a last line `NEEDS OPERATOR: reason`.",
    )


def ask_for_fix(loop: Loop, run: Run) -> str:
    return join_paragraphs(
        parts.format_heading(loop, "Fix"),
        "wrought-tui: reproduced. Your new test fails, and no budget was spent.",
        parts.format_output(run),
        "Check that it fails for the reason that you were given. Then make it pass by changing "
        "the code, and stop.",
    )


def ask_to_report_pass(loop: Loop, run: Run) -> str:
    result = one_line(run.report.result_line) or "exit 0"
    evidence = [parts.format_commands(loop), f"Result: {run.verifier_line or result}"]
    if run.step == "regression":
        evidence.append(f"Regression result: {result}")
    elif loop.preset.asks_regression and loop.runs_only_verifiers_tests:
        evidence.append("No regression check ran.")
    if run.known_failures:
        evidence.append(
            f"Set aside, since they failed before: {pluralize(run.known_failures, 'test')}."
        )
    evidence += run.proof.facts if run.proof and not loop.doubts else ()
    evidence += [f"Capsules: docs/capsules/{loop.capsule_name}/", parts.format_warnings(loop)]
    if loop.doubts:
        opening = (
            "wrought-tui: the verifier passed, but the pass is UNPROVEN, and the operator has to "
            "review it. Edit nothing, and do not claim a fix. Report what you changed, that it is "
            f"unproven, and the evidence below.\n{parts.format_doubts(run)}"
        )
    elif run.proof:
        success = parts.format_success(loop)
        opening = f"wrought-tui: passed and proven. Edit nothing. Report that {success}, with:"
    else:
        opening = (
            "wrought-tui: passed. Edit nothing. Report that the verifier passed after "
            f"{pluralize(loop.current_iteration, 'iteration')}, and that nothing checked whether "
            "your change is why. Give this evidence:"
        )
    heading = parts.format_heading(loop, "Unproven" if loop.doubts else "Passed")
    return join_paragraphs(heading, opening, "\n".join(evidence))
