"""A pull request's text. It holds no command line and no output, since either may hold a secret."""

from wrought_tui.loop.messages.to_operator import CHECK_MARKS
from wrought_tui.loop.proof import CHECK_TITLES
from wrought_tui.text import join_paragraphs, to_sentence
from wrought_tui.views.commit_message import describe_proof, write_description
from wrought_tui.views.markdown import format_list, format_prose
from wrought_tui.views.status import LoopView


def write_pull_request(view: LoopView) -> tuple[str, str]:
    """Return its title and its body."""
    assert view.task
    loop = view.loop
    title, _, body = write_description(view.task).partition("\n")
    checks = loop.last_run.proof.checks if loop.last_run and loop.last_run.proof else ()
    evidence = [
        to_sentence(describe_proof(loop)),
        *(f"{CHECK_MARKS[check.result]} {CHECK_TITLES[check.name]}" for check in checks),
    ]
    return title, join_paragraphs(format_prose(body), "## Proof", format_list(evidence))
