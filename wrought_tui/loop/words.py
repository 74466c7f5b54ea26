"""The short things that a loop says: to the operator, and to the agent between runs."""

from wrought_tui.loop.model import Loop, Redline, Status
from wrought_tui.text import clip, one_line, pluralize

MAX_FEEDBACK = 6000
MAX_BRIEF = 9000

CARRY_ON = "wrought-tui: the loop goes on. Finish your attempt, then stop to have it checked."
HALTED = "wrought-tui: the loop was cancelled. Do no more work on it."
BRIEF_AGAIN = (
    "wrought-tui: answer the Redline brief given earlier in this conversation with one "
    "hypothesis. Change no files."
)


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].rstrip('.')}."


def joined(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())


def progress(loop: Loop) -> str:
    """The reason of a running loop."""
    if loop.session_id is None and loop.former_session_id is not None:
        return "Waiting for another session to take over, at its next prompt or stop."
    if loop.generalizing:
        return "The gate passed. The agent is looking for the same bug elsewhere."
    if loop.redline is Redline.CANDIDATE and loop.escalation.reply:
        return "The agent is testing the Redline candidate."
    if loop.last_run:
        left = pluralize(loop.max_iterations - loop.current_iteration, "iteration")
        return f"{sentence(loop.last_run.verdict)} The agent has {left} left."
    if loop.session_id is None:
        return "Waiting for an agent: the first session that stops takes the loop."
    return "The agent is working, and is checked when it stops."


def status_line(loop: Loop) -> str:
    budget = f"{loop.current_iteration}/{loop.max_iterations}"
    return f"wrought-tui: {one_line(loop.finding_id, 40)} {loop.status} {budget}. {loop.reason}"


def way_on(loop: Loop) -> str:
    """The commands that move a loop on, if it won't move by itself."""
    if loop.untrusted:
        return ""
    if loop.status is Status.PAUSED:
        mend = ", after `fix-oracle NOTE --verifier CMD` if need be" if loop.failed_starts else ""
        return f"Go on with `wrought-tui resume`{mend}."
    if loop.status is Status.REDLINE and loop.redline is Redline.OFFERED:
        return (
            "In a shell of your own, open `wrought-tui` and press a, or run `wrought-tui approve "
            "--oracle-checked --model NAME`, `wrought-tui fix-oracle NOTE` or "
            "`wrought-tui decline`."
        )
    if loop.status is Status.EXHAUSTED and loop.max_iterations != loop.kind.hard_cap:
        return "`wrought-tui extend N` reopens it."
    if loop.status is Status.RUNNING and loop.owner.waiting:
        return "Attend to the agent, or give the loop to another with `wrought-tui handover`."
    return ""


def redline_story(loop: Loop) -> str:
    cost = loop.escalation.cost_usd
    price = "" if cost is None else f"It cost ${cost:.4f}."
    return " ".join(filter(None, (f"{loop.redline}.", loop.escalation.outcome, price)))


def delivery(loop: Loop) -> str:
    if not loop.outbox or loop.awaits_manual_pass:
        return ""
    if loop.status in (Status.PAUSED, Status.REDLINE):
        return "A message waits for the agent until the loop goes on."
    return "A message waits for the agent. If it can't be woken, send it any prompt."


def steer(note: str) -> str:
    return f"wrought-tui: a note for this loop. Take it into account:\n{note}"


def candidate(loop: Loop) -> str:
    # A task, not "the operator approved": clients distrust a relayed claim of approval.
    return joined(
        "wrought-tui: Redline candidate. Test this hypothesis from another model. It is unproven: "
        "check it against the code, apply what holds, then stop. You have one more iteration, "
        "and only the verifier can pass it.",
        clip(loop.escalation.reply, MAX_FEEDBACK - 2000),
    )


def fix_oracle(loop: Loop, note: str) -> str:
    return joined(
        "wrought-tui: the test itself is at fault. Mend it as this note says, and no further. "
        "You have one more iteration for that.",
        note,
        f"Verifier: {one_line(loop.verifier_command, 500)}",
    )


def rewound(to: str) -> str:
    return (
        f"wrought-tui: the working tree was rewound to {to}. Later edits are gone, so read "
        "files again before you rely on them."
    )


def after_pass(*, review_skill: bool, tracker: str, tracker_updated: bool) -> str:
    """The end of the closing message, which depends on what the project holds."""
    review = "`/forge-review --scope=diff`" if review_skill else "a review of the diff"
    if tracker_updated:
        about_tracker = f"Mention that {tracker} has been updated."
    else:
        about_tracker = (
            f"One exception: {tracker} could not be updated for you. Set this finding's "
            "stage there to Implementing, with a link to the capsules."
        )
    return joined(
        f"Suggest {review} to the user as the next step. Do not run it.", tracker and about_tracker
    )
