"""The agent is told these things about its task, its runs and the operator's controls."""

from typing import Protocol

from wrought_tui.loop.messages import citations, command, parts
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.text import clip, join_names, join_paragraphs, one_line, pluralize, to_sentence

MAX_FEEDBACK = 6000
MAX_BRIEF = 9000

CARRY_ON = "wrought-tui: the loop goes on. Finish your attempt, then stop to have it checked."
HALTED = "wrought-tui: the loop was cancelled. Do no more work on it."
NOTE_AFTER_PASS = "wrought-tui: your fix passed, but a note has come. Act on it, and stop again."
EDITED_BY_HAND = "wrought-tui: files were edited by hand, so read them again. Mend this, and stop."
BRIEF_AGAIN = (
    "wrought-tui: answer the Redline brief given earlier in this conversation with one "
    "hypothesis. Change no files."
)


class Wording(Protocol):
    """Each grader has a module with these three messages."""

    def assign_task(self, loop: Loop) -> str: ...
    def ask_to_try_again(self, before: Loop, loop: Loop, run: Run) -> str: ...
    def ask_to_report_pass(self, loop: Loop, run: Run) -> str: ...


def wording_for(loop: Loop) -> Wording:
    wordings: dict[str, Wording] = {"command": command, "citations": citations}
    return wordings[loop.preset.grading.name]


def describe_task(loop: Loop) -> str:
    heading = parts.format_heading(loop, "Investigate")
    return join_paragraphs(heading, wording_for(loop).assign_task(loop))


def describe_baseline(loop: Loop, *, asks_for_test: bool = True) -> str:
    run = loop.baseline
    if run is None:
        return ""
    if run.excused:
        text = (
            f"Baseline: these tests fail before any change: {join_names(run.excused, 10)}. They "
            "are set aside. If one shows this very problem, make it pass. Leave the others alone. "
            "If none does, write a test that the verifier runs, and that fails without your change."
        )
    elif loop.lacks_test:
        state = "passes" if run.passed else "finds no tests"
        text = f"Baseline: the verifier {state} before any change."
        text += f" {command.WRITE_A_TEST}" * asks_for_test
    elif run.passed:
        text = (
            "Baseline: the verifier already passes, before any change, so it may not cover this "
            "problem. A pass would not show a fix."
        )
    else:
        text = join_paragraphs(f"Baseline: {run.verdict}.", parts.format_output(run))
    if (regression := loop.regression_baseline) and not regression.passed:
        names = f": {join_names(regression.report.failing, 5)}" if regression.report.failing else ""
        aside = (
            " They are ignored in the regression check, but never in the verifier."
            if loop.ignore_known_failures
            else ""
        )
        text += f"\n\nThe regression check is already red, before any change{names}.{aside}"
    return text


def ask_to_generalize(loop: Loop) -> str:
    return join_paragraphs(
        parts.format_heading(loop, "Generalize"),
        "wrought-tui: the tests pass. Now generalize, once: search for the same bug pattern "
        "elsewhere, fix what is critical, report the rest, and propose a test or lint rule "
        "against recurrence. Then stop, with what you found. Any edit is checked again.",
    )


def ask_for_audit(failure: str) -> str:
    return join_paragraphs(
        failure,
        "The budget is spent on a failure that repeats. Change nothing. Say whether the test "
        "itself could be wrong: a wrong or oversharp assertion, a flaky or environment-coupled "
        "test, or a criterion that the verifier can't observe. Then stop: the operator decides.",
    )


def ask_to_stop_honestly(loop: Loop, what_failed: str) -> str:
    return join_paragraphs(
        parts.format_heading(loop, "Stopped at the limit"),
        what_failed,
        "The budget is spent and the loop has ended. Edit nothing, and do not claim a fix. "
        "Tell the user what remains and what the next move should be.",
    )


def explain_failed_start(loop: Loop, run: Run) -> str:
    return join_paragraphs(
        parts.format_heading(loop, "Verify"),
        f"wrought-tui: {run.verdict}. No budget was spent.\n{parts.format_commands(loop)}",
        parts.format_output(run),
        "The loop is paused. Tell the user why, and stop."
        if loop.phase is Phase.PAUSED
        else "If a tool or a permission is missing, mend that and stop again. If the command "
        "itself is wrong, tell the user.",
    )


def suggest_review(*, review_skill: bool, tracker: str, tracker_updated: bool) -> str:
    """Return the end of the closing message, which depends on what the project holds."""
    review = "`/forge-review --scope=diff`" if review_skill else "a review of the diff"
    if tracker_updated:
        about_tracker = f"Mention that {tracker} has been updated."
    else:
        about_tracker = (
            f"One exception: {tracker} could not be updated for you. Set this finding's "
            "stage there to Implementing, with a link to the capsules."
        )
    return join_paragraphs(
        f"Suggest {review} to the user as the next step. Do not run it.", tracker and about_tracker
    )


def announce_budget(iterations: int) -> str:
    return f"The budget has grown by {pluralize(iterations, 'iteration')}."


def ask_to_retry(loop: Loop, iterations: int) -> str:
    return join_paragraphs(
        parts.format_heading(loop, "Investigate"),
        f"wrought-tui: {announce_budget(iterations)} Try again with another hypothesis, then stop "
        "to have it checked.",
        _describe_last_run(loop),
    )


def announce_handover(loop: Loop) -> str:
    opening = "wrought-tui: this session now owns a loop."
    return join_paragraphs(opening, describe_task(loop), _describe_last_run(loop))


def _describe_last_run(loop: Loop) -> str:
    if not (run := loop.last_run):
        return ""
    return join_paragraphs(f"Last time: {to_sentence(run.verdict)}", parts.format_output(run))


def relay_note(note: str) -> str:
    return f"wrought-tui: a note for this loop. Take it into account:\n{note}"


def ask_to_test_candidate(reply: str) -> str:
    # A task, not "the operator approved": clients distrust a relayed claim of approval.
    return join_paragraphs(
        "wrought-tui: Redline candidate. Test this hypothesis from another model. It is untested: "
        "check it against the code, apply what holds, then stop. You have one more iteration, "
        "and only the verifier can pass it.",
        clip(reply, MAX_FEEDBACK - 2000),
    )


def ask_to_mend_test(loop: Loop, note: str) -> str:
    return join_paragraphs(
        "wrought-tui: the test itself is at fault. Mend it as this note says, and no further. "
        "You have one more iteration for that.",
        note,
        f"Verifier: {one_line(loop.verifier_command, 500)}",
    )


def announce_commands(loop: Loop, note: str) -> str:
    return join_paragraphs(
        "wrought-tui: the commands that check your work have changed. Finish your attempt, then "
        "stop to have it checked with these:",
        parts.format_commands(loop),
        note and f"A note on the change:\n{note}",
    )


def explain_send_back(loop: Loop, iterations: int) -> str:
    doubts = parts.format_doubts(loop.last_run)
    return join_paragraphs(
        f"wrought-tui: your pass was sent back as unproven. {announce_budget(iterations)}",
        doubts or "The change may only suit the tests. Make it fix the cause, for every input.",
        "A proven fix changes the code, keeps the original tests passing, and has a test that "
        "fails without it. Make it so and stop, or say why you can't on a last line "
        "`NEEDS OPERATOR: reason`.",
    )


def ask_for_revision(loop: Loop, iterations: int) -> str:
    return (
        f"wrought-tui: your fix passed, and its review asks for changes. "
        f"{announce_budget(iterations)} Your change is still in place. Act on each comment below, "
        "keep the tests passing, and stop to have it checked again. Say what you did about each, "
        "or why you did not."
    )


def point_to_checkout(loop: Loop, elsewhere: str) -> str:
    return (
        f"wrought-tui: you are working in {elsewhere}, but this loop's verifier runs in "
        f"{loop.checkout}, where nothing has changed. No budget was spent. Make your change "
        "there, and stop again."
    )


def announce_rewind(to: str) -> str:
    return (
        f"wrought-tui: the working tree was rewound to {to}. Later edits are gone, so read "
        "files again before you rely on them."
    )
