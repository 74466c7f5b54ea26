"""The Proof tab shows how much a pass is worth: its doubts, its checks and its files."""

from collections.abc import Iterable, Sequence
from textwrap import dedent

from textual.content import Content

from wrought_tui.dashboard import styles
from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.model import proofs
from wrought_tui.dashboard.model.proofs import CheckRow
from wrought_tui.dashboard.model.timeline import Selection, TimelineItem
from wrought_tui.dashboard.styles import BAD, DOUBT, MUTED, PROOF_STYLES, VERIFYING, line, link
from wrought_tui.dashboard.widgets.page import Block, paragraphs
from wrought_tui.loop.messages.to_operator import RUNNING_CHECK
from wrought_tui.loop.proof import Proof, ProofReport
from wrought_tui.loop.results import Run
from wrought_tui.store.second_tests import Failure
from wrought_tui.system.masking import mask
from wrought_tui.text import strip_controls, to_sentence
from wrought_tui.views.overview import shorten_test
from wrought_tui.views.status import LoopView

_MEANINGS = {
    Proof.PROVEN: "The tests pass, and every check held.",
    Proof.UNPROVEN: "The tests pass, but that may not show a fix.",
    Proof.ACCEPTED: "The operator accepted this pass despite its doubts.",
    Proof.UNCHECKED: "The tests pass, and no proof is on record. Read the diff.",
}


def build_proof(selection: Selection, *, pointer: bool = True) -> list[Block]:
    view, item = selection.view, selection.item
    if view is None:
        return []
    if item is None:
        return [Block(line(_explain_missing_proof(None), MUTED))]
    run = proofs.find_run(view, item)
    report = run.proof if run else None
    doubts = proofs.list_doubts(view, item)
    return paragraphs(
        [_describe_outcome(view, item, run), *describe_doubts(doubts, report if pointer else None)],
        describe_checks(selection),
        *map(_describe_failure, proofs.list_second_failures(view, item)),
        _list_files(report) if report else [],
        _label_first("Facts", map(_show, report.facts)) if report and run and run.passed else [],
    )


def describe_checks(selection: Selection) -> list[Block]:
    view, item = selection.view, selection.item
    return list(map(_describe_check, proofs.list_check_rows(view, item))) if view and item else []


def format_proof(selection: Selection) -> str:
    """Return the tab's text for the clipboard, or "" if the run has no proof to speak of."""
    view, item = selection.view, selection.item
    if not (view and item and item.row):
        return ""
    if not (proofs.find_standing(view, item) or proofs.list_check_rows(view, item)):
        return ""
    blocks = build_proof(selection, pointer=False)
    return "\n".join(f"{block.label:19}{block.text.plain}".rstrip() for block in blocks)


def describe_doubts(doubts: Sequence[str], report: ProofReport | None) -> list[Block]:
    """If a doubt has a place in the change, the last one gives the key that goes there."""
    texts = [_show(doubt, DOUBT) for doubt in doubts]
    if report and any(place.doubt in doubts for place in report.places):
        texts[-1] += Content.styled(f" Press {name_key('go_to_doubt')} to see where.", MUTED)
    return [Block(text, "? Doubt", DOUBT) for text in texts]


def _show(text: str, style: str = "") -> Content:
    return line(mask(text), style, 700)


def _describe_outcome(view: LoopView, item: TimelineItem, run: Run | None) -> Block:
    if item.row is None and view.loop.activity and proofs.is_proving(view.loop):
        doing = to_sentence(RUNNING_CHECK[view.loop.activity.step])
        return Block(line(doing), "◐ PROVING", f"bold {VERIFYING}")
    if standing := proofs.find_standing(view, item):
        glyph, word, colour = PROOF_STYLES[standing]
        return Block(line(_MEANINGS[standing], "bold"), f"{glyph} {word.upper()}", f"bold {colour}")
    if run and run.outcome == "refused":
        return Block(_show(f"It was refused because {run.cause}."), "✗ REFUSED", f"bold {BAD}")
    return Block(line(_explain_missing_proof(item), MUTED))


def _explain_missing_proof(item: TimelineItem | None) -> str:
    rule = "When the agent's work passes, the tests run again without it, and should fail."
    return f"This run has no proof. {rule}" if item and item.row else f"No pass yet. {rule}"


def _describe_check(row: CheckRow) -> Block:
    text = _show(row.detail, MUTED if row.state in ("skipped", "waiting") else "")
    if row.folder:
        text = link(text, f"show_check('{row.folder}')")
    return Block(text, row.label, styles.CHECK_COLOURS[row.state])


def _describe_failure(failure: Failure) -> list[Block]:
    place = f"{failure.path}:{failure.line}" if failure.line else failure.path
    name = _show(shorten_test(failure.name), "bold") + _show(place, MUTED).pad_left(2)
    source = dedent(mask(strip_controls(failure.source))).expandtabs(4)
    return [
        Block(name, "✗ Second test", BAD),
        *([Block(_show(failure.reason, BAD), " ")] if failure.reason else []),
        *([Block(Content.styled(source, "$secondary"), " ")] if source else []),
    ]


def _list_files(report: ProofReport) -> list[Block]:
    def join(names: tuple[str, ...]) -> Content:
        guess = Content.styled(" (guessed)", DOUBT)
        marked = (line(name) + guess if name in report.guessed else line(name) for name in names)
        return Content(", ").join(marked) or line("none changed", MUTED)

    blocks = [Block(join(report.code), "Code"), Block(join(report.tests), "Tests")]
    if report.guessed:
        hint = "A guessed file may be code. `--tests '!PATH'` says so."
        blocks.append(Block(line(hint, MUTED), " "))
    return blocks


def _label_first(label: str, texts: Iterable[Content]) -> list[Block]:
    return [Block(text, " " if n else label) for n, text in enumerate(texts)]
