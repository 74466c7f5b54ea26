"""A pull request's text. It holds no command line and no output, since either may hold a secret."""

import re

from wrought_tui.loop.messages.to_operator import CHECK_MARKS
from wrought_tui.loop.proof import CHECK_TITLES
from wrought_tui.text import CUT_MARK, join_paragraphs, strip_controls, to_sentence
from wrought_tui.views.commit_message import clean_for, describe_proof, split_description
from wrought_tui.views.markdown import format_list, format_prose
from wrought_tui.views.publishable import defuse_closing
from wrought_tui.views.status import LoopView

LONGEST_BODY = 65_536
_MOST_DOUBTS = 10
# Comments and code are matched too, so that a heading within them is passed over.
_HEADING = r"(?ms)<!--.*?-->|^```.*?^```|^(?P<heading>#{1,6} [^\n]*|\*\*[^\n]*\*\*:? *$)"
_FOR_DESCRIPTION = r"(?i)\b(?:descri|summary|overview|what\b|why\b|motivation|changes\b)"
_FOR_PROOF = r"(?i)\b(?:test|verif)"
_FOR_NEITHER = r"(?i)\b(?:types?|kind|checklist|breaking)\b"


def write_pull_request(view: LoopView, template: str = "") -> str:
    task, loop = view.task, view.loop
    assert task
    checks = loop.last_run.proof.checks if loop.last_run and loop.last_run.proof else ()
    proof = format_list(
        [
            to_sentence(describe_proof(loop)),
            *(f"{CHECK_MARKS[check.result]} {CHECK_TITLES[check.name]}" for check in checks),
            *(clean_for(task, f"Doubt: {doubt}") for doubt in loop.doubts[:_MOST_DOUBTS]),
        ]
    )
    if len(template.encode()) > LONGEST_BODY // 2:
        template = ""
    description, closing = split_description(task)
    whole = description.partition("\n")[2].strip()
    length = min(len(whole), LONGEST_BODY)
    while True:
        # Cut before it is quoted, so that no quoting is left open.
        text = whole if length == len(whole) else f"{whole[:length]}\n\n{CUT_MARK}"
        text = join_paragraphs(text if task.message else format_prose(text), closing)
        body = fill_template(template, text, proof)
        if len(body.encode()) <= LONGEST_BODY or not length:
            return body
        length = length * 9 // 10


def fill_template(template: str, description: str, proof: str) -> str:
    """Put each part under the heading that asks for it. Boxes are left for a person to tick."""
    template = defuse_closing(strip_controls(template))  # Its examples name real issues.
    headings = [
        found
        for found in re.finditer(_HEADING, template)
        if found["heading"] and not re.search(_FOR_NEITHER, found[0])
    ]
    for_proof = [found.end() for found in headings if re.search(_FOR_PROOF, found[0])]
    for_text = (found.end() for found in headings if re.search(_FOR_DESCRIPTION, found[0]))
    places = [
        (next((end for end in for_text if end not in for_proof), 0), description),
        (for_proof[0], proof) if for_proof else (len(template), f"## Proof\n\n{proof}"),
    ]
    (first, one), (second, other) = sorted(places, key=lambda place: place[0])
    return join_paragraphs(template[:first], one, template[first:second], other, template[second:])
