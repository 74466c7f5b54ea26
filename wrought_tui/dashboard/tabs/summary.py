"""The Summary tab shows what a run found, what the agent said, and how the loop ended."""

from collections.abc import Iterable, Iterator

from textual.content import Content

from wrought_tui.dashboard import styles
from wrought_tui.dashboard.keymap import Hints, name_key
from wrought_tui.dashboard.model import changes, proofs
from wrought_tui.dashboard.model.changes import ChangedFile
from wrought_tui.dashboard.model.timeline import Selection, TimelineItem, read_run
from wrought_tui.dashboard.styles import (
    BAD,
    DOUBT,
    GOOD,
    KEY,
    MUTED,
    ROLE_STYLES,
    draw_counts,
    join_with_dots,
    line,
    prose,
)
from wrought_tui.dashboard.tabs.about import build_about
from wrought_tui.dashboard.tabs.proof import describe_checks, describe_doubts
from wrought_tui.dashboard.widgets.footer import format_hints
from wrought_tui.dashboard.widgets.iterations import draw_line_counts, get_result_style
from wrought_tui.dashboard.widgets.page import GAP, Block, heading, label_facts, paragraphs
from wrought_tui.git.checkpoints import FileChange
from wrought_tui.loop.citations import CitationReport
from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.system.masking import mask
from wrought_tui.text import join_names, pluralize, to_sentence
from wrought_tui.views.status import LoopView
from wrought_tui.views.tasks import TaskView

_CITATION_MARKS = {"valid": ("✓", GOOD), "invalid": ("✗", BAD), "unchecked": ("?", DOUBT)}
_MOST_FAILURES = _MOST_FILES = 8
_WAYS_TO_START = {
    "Set up once": "wrought-tui init",
    "In your agent": "/wrought-test-fix  or  /wrought-rca-fix  or  /wrought-debug",
    "From a shell": 'wrought-tui start test-fix --verifier "pytest -q"',
    "For a night": "wrought-tui run night.toml",
    "Just looking": "wrought-tui demo",
}


def build_summary(
    selection: Selection, *, with_about: bool, changed: list[FileChange] | None = None
) -> list[Block]:
    entry, view = selection.entry, selection.view
    if entry is None:
        return []
    if view is None and entry.task:
        return _describe_task(entry.task)
    if view is None and entry.problem:
        hope = line("This row mends itself as soon as the files are in order.", MUTED)
        return [Block(line(styles.shorten_home(entry.problem), BAD, 2000)), GAP, Block(hope)]
    if view is None:
        ways = {label: Content.styled(command, KEY) for label, command in _WAYS_TO_START.items()}
        return [heading("Start a loop, and it appears here by itself."), GAP, *label_facts(ways)]
    cut_off = line(styles.shorten_home(entry.cut_off), BAD, 2000)
    warnings = [text for text in view.warnings if text not in view.loop.doubts]
    item, is_last = selection.item, selection.item in (None, *selection.items[-1:])
    whole = None if changed is None else changes.mark_tests(changed, changes.find_report(selection))
    return paragraphs(
        [Block(cut_off, "! Cut off", BAD)] if cut_off else [],
        describe_doubts(view.loop.doubts, changes.find_report(selection) if is_last else None),
        [Block(line(mask(text), DOUBT, 700), "! Warning", DOUBT) for text in warnings],
        _describe_ending(view.loop) if is_last else [],
        *(_describe_run(view, item, whole) if item else []),
        build_about(entry) if with_about else [],
    ) or [Block(line("The agent's message and the verdict appear here after each run.", MUTED))]


def _describe_task(found: TaskView) -> list[Block]:
    """A task has no loop until its worktree is set up."""
    spec = found.task.spec
    issue = f"{spec.issue.reference} {spec.issue.title}" if spec.issue else ""
    facts = {"Prompt": spec.prompt, "Report": spec.report, "Issue": issue}
    facts |= {"Setup": spec.setup, "Verifier": spec.verifier, "Regression": spec.regression}
    return paragraphs(
        [Block(prose(styles.shorten_home(mask(found.reason))), "Why")],
        [Block(prose(mask(text)), label) for label, text in facts.items() if text],
    )


def _describe_ending(loop: Loop) -> list[Block]:
    # A task's own feedback always waits for its next turn, and would look like the operator's.
    is_news = not loop.task or loop.delivery.holds("steer")
    outbox = line(to_operator.describe_delivery(loop), MUTED) if is_news else None
    notes = {"Closing note": prose(loop.closing_note), "Elsewhere": prose(loop.generalize_note)}
    return label_facts(notes | {"Outbox": outbox})


def _describe_run(
    view: LoopView, item: TimelineItem, whole: list[ChangedFile] | None
) -> list[Iterable[Block]]:
    """The whole change, if it is given, takes the place of the run's own."""
    change = [] if whole is None else list(_describe_whole_change(whole))
    run = read_run(view, item)
    if run is None:
        return [[Block(_explain_missing_run(view, item), "Result")], change]
    verdict = _describe_verdict(view, item, run)
    hypothesis = "" if run.citation_report else run.hypothesis
    summary = "" if item.kind == "rerun" else run.summary
    tokens = f"{run.tokens[0]:,} tokens in, {run.tokens[1]:,} out" if run.tokens else ""
    work = label_facts({"Hypothesis": prose(hypothesis), "Agent": prose(summary)})
    work += () if change else _describe_edits(run, item)
    work += label_facts({"Model": join_with_dots(line(run.model), line(tokens, MUTED))})
    if run.citation_report:
        return [[verdict], *_list_citations(run.citation_report), work]
    # The excerpt would only repeat failures that have their reasons.
    has_reasons = any(failure.reason for failure in run.report.failures)
    excerpt = [] if has_reasons else build_excerpt(view, run)
    return [[verdict, *_list_failures(run, bool(excerpt))], change, work, excerpt]


def _explain_missing_run(view: LoopView, item: TimelineItem) -> Content:
    log = name_key("show_log")
    if item.row is None and proofs.is_proving(view.loop):
        keys = f"Press {name_key('show_proof')} for the checks, or {log} for their output."
        return line(f"It passed, and is being proven. {keys}")
    if item.row is None:
        return line(f"Under way. Press {log} to watch its output.")
    if item.row.result == "cancelled":
        return line("⊘ Cancelled, so there is no verdict.", MUTED)
    return line(f"{item.row.result}. Its capsule is gone, so only the table's row is known.")


def _describe_whole_change(files: list[ChangedFile]) -> Iterator[Block]:
    if not files:
        yield Block(line("nothing", MUTED), "Whole change")
        return
    counts = draw_counts(sum(file.added for file in files), sum(file.removed for file in files))
    hint = line(f"Press {name_key('show_diff')} to review it.", MUTED)
    yield Block(join_with_dots(line(pluralize(len(files), "file")), counts, hint), "Whole change")
    for file in files[:_MOST_FILES]:
        role, colour = ROLE_STYLES[file.is_test]
        text = Content(" ").join((line(file.path), draw_counts(file.added, file.removed)))
        yield Block(text, f"  {role}", colour)
    if (more := len(files) - _MOST_FILES) > 0:
        yield Block(line(f"and {more} more", MUTED), " ")


def _describe_verdict(view: LoopView, item: TimelineItem, run: Run) -> Block:
    glyph, word, colour = get_result_style(item, view)
    verdict = to_sentence(run.verdict)
    if proofs.find_standing(view, item):
        verdict = f"{word[0].upper()}{word[1:]}: {run.verdict}."
    elif run.reproduces:
        verdict = "Reproduced: a new test shows the bug. That cost no budget."
    pointer = line(f"Press {name_key('show_proof')} for the checks.", MUTED) if run.proof else None
    return Block(styles.join(" ", line(f"{glyph} {verdict}", colour, 700), pointer), "Result")


def _list_failures(run: Run, has_excerpt: bool) -> Iterator[Block]:
    """List what the excerpt below, if there is one, doesn't say."""
    report = run.report
    shown = report.excerpt if has_excerpt else ""
    failures = [failure for failure in report.failures if failure.name not in shown]
    if run.verifier_line:
        yield Block(line(f"✓ {run.verifier_line}", GOOD), "Verifier")
    if run.passed and run.exit_code:
        known = run.known_failures or len(run.excused)
        old = f"{pluralize(known, 'test')} failed before the change too"
        old = old if known else f"{pluralize(len(run.flaky), 'flaky test')} set aside"
        verdict = join_with_dots(line("✓ No new failure", GOOD), line(old, MUTED))
        yield Block(verdict, run.step.title())
        return
    if report.result_line not in shown:
        yield Block(line(report.result_line), "Regression" if run.verifier_line else " ")
    for n, failure in enumerate(failures[:_MOST_FAILURES]):
        yield Block(line(failure.name), " " if n else "Failing")
        if failure.reason:
            yield Block(line(failure.reason, MUTED), " ")
    if (more := len(failures) - _MOST_FAILURES) > 0:
        yield Block(line(f"and {more} more. Press {name_key('show_tests')} for all.", MUTED), " ")


def build_excerpt(view: LoopView, run: Run | None) -> list[Block]:
    text = "" if run is None or run.passed else run.report.excerpt
    return [Block(prose(text.replace(f"{view.project}/", ""), MUTED), "Output")] if text else []


def _list_citations(found: CitationReport) -> list[list[Block]]:
    table = []
    for citation in found.citations:
        glyph, colour = _CITATION_MARKS[citation.verdict]
        cited = join_with_dots(line(citation.text), line(citation.detail, MUTED))
        table.append(Block(cited, f"{glyph} {citation.verdict}", colour))
    hypothesis = prose(found.hypothesis) or line("none stated yet", MUTED)
    return [[Block(hypothesis, "Hypothesis")], table]


def _describe_edits(run: Run, item: TimelineItem) -> Iterator[Block]:
    assert item.row
    if run.changed is not None:
        names = line(join_names(run.changed), limit=1000)
        files = join_with_dots(names, draw_line_counts(item.row))
        yield Block(files if run.changed else line("nothing", MUTED), "Changed")
    # With a proof, edited tests are a fact and no warning.
    if run.edited_tests and run.proof and run.passed:
        yield Block(line(join_names(run.edited_tests)), "Tests edited")
    elif run.edited_tests:
        yield Block(line(join_names(run.edited_tests), DOUBT), "Tests edited", DOUBT)


def build_preview(selection: Selection, latest: str, steps: Hints, *, brief: bool) -> list[Block]:
    """The overview puts the keys that move a row on above its summary."""
    entry = selection.entry
    if entry is None:
        return []
    if entry.is_placeholder and (entry.problem or not entry.key[1]):
        return build_summary(selection, with_about=False)
    summary = [] if brief or entry.is_placeholder else build_summary(selection, with_about=False)
    is_task_reason = entry.task and entry.task.own_reason
    # The summary of a pass, or of a task with no loop, begins with the same words.
    is_said = summary and (not entry.view or (entry.view.loop.proof and not is_task_reason))
    lead = {
        "Why": None if is_said else line(styles.shorten_home(entry.row.explain())),
        "Now": line(latest, MUTED),
        "Next": format_hints(steps),
    }
    return paragraphs(label_facts(lead), summary, describe_checks(selection) if summary else [])
