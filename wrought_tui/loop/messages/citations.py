"""An investigation says these things to its agent."""

from wrought_tui.loop.messages import parts
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.text import join_paragraphs, one_line

_LAST_CYCLE = (
    "The next cycle is the last. If the evidence is still not enough, end it with a note "
    "on what is missing and where it could be found."
)


def assign_task(loop: Loop) -> str:
    return f"{parts.format_subject(loop)} You have {loop.max_iterations} cycles at most."


def ask_to_try_again(before: Loop, loop: Loop, run: Run) -> str:
    rejected = [
        f"- {one_line(citation.text, 100)}: {citation.verdict}, {one_line(citation.detail, 140)}"
        for citation in (run.citation_report.citations if run.citation_report else ())
        if citation.verdict != "valid"
    ]
    return join_paragraphs(
        f"wrought-tui: cycle {loop.current_iteration}/{loop.max_iterations}: {run.verdict}.",
        "\n".join(["These do not count:", *rejected[-12:]]) if rejected else "",
        "The working tree has changed. Do not fix anything here." if run.changed else "",
        assign_task(loop),
        _LAST_CYCLE if loop.current_iteration + 1 == loop.max_iterations else "",
    )


def ask_to_report_pass(loop: Loop, run: Run) -> str:
    return join_paragraphs(
        f"wrought-tui: {parts.format_success(loop)}. Edit nothing. Write up the findings with "
        "their citations, and hand the fix to a normal session.",
        parts.format_warnings(loop),
    )
