"""An account of a loop, in Markdown."""

import textwrap
from contextlib import suppress

from wrought_tui.errors import UserError
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.phases import Phase, Redline
from wrought_tui.loop.proof import CHECK_TITLES, ProofReport
from wrought_tui.loop.results import Run, TestResult
from wrought_tui.loop.state import Loop
from wrought_tui.store.second_tests import Failure
from wrought_tui.system.masking import mask
from wrought_tui.text import join_paragraphs, one_line, pluralize, to_sentence
from wrought_tui.views.markdown import (
    format_block,
    format_code,
    format_line,
    format_list,
    format_prose,
)
from wrought_tui.views.overview import shorten_test
from wrought_tui.views.redline_evidence import run_of
from wrought_tui.views.second_tests import list_failures
from wrought_tui.views.status import LoopView

_MOST_FILES = 50
_LONGEST_TITLE = 72


def choose_title(view: LoopView) -> str:
    loop = view.loop
    has_title = loop.preset.documents or (view.task and view.task.spec.issue)
    title = loop.title if has_title else loop.subject.strip().partition("\n")[0]
    name = loop.finding_id if loop.task or loop.preset.documents else ""
    failing = loop.baseline.report.failing if loop.baseline else ()
    title = title or (f"Fix {shorten_test(failing[0])}" if failing else "")
    text = ": ".join(dict.fromkeys(filter(None, (name, title)))) or loop.finding_id
    return textwrap.shorten(one_line(mask(text).rstrip("."), 600), _LONGEST_TITLE, placeholder="…")


def write_report(view: LoopView) -> str:
    loop = view.loop
    attempt = run_of(view, loop.attempts[-1]) if loop.attempts else None
    last = loop.last_run or attempt
    account = (attempt.summary if attempt else "") or loop.closing_note
    has_passed = loop.phase is Phase.PASSED
    reason = (
        f"It took {pluralize(loop.current_iteration, 'iteration')}." if loop.proof else loop.reason
    )
    sections = {
        "Problem": _describe_problem(loop),
        "Fix" if has_passed and loop.has_verifier else "The agent's account": format_prose(account),
        "Files": _list_files(view, last),
        "Proof" if last and last.proof else "Evidence": _format_evidence(loop, last),
        "Doubts": format_list(loop.doubts),
        "Failing second tests": "\n".join(map(_format_failure, list_failures(view))),
        "Warnings": format_list(text for text in view.warnings if text not in loop.doubts),
        "Elsewhere in the code": format_prose(loop.generalize_note),
        "Attempts": _list_attempts(loop),
        "Corrections by the operator": format_list(loop.oracle_fixes),
        "Redline": _format_redline(loop),
        "Closing note": format_prose("" if loop.closing_note == account else loop.closing_note),
    }
    return mask(
        join_paragraphs(
            f"# {format_line(choose_title(view))}",
            f"**Outcome: {to_operator.describe_standing(loop)}.** {format_line(reason)}",
            *(f"## {heading}\n\n{text}" for heading, text in sections.items() if text),
        )
    )


def _describe_problem(loop: Loop) -> str:
    if loop.preset.documents:
        subject = loop.subject and f"The {loop.preset.subject} is {format_code(loop.subject)}."
    else:
        subject = format_prose(loop.subject)
    shown_by = loop.reproduction or loop.baseline
    failures = shown_by.report.failures if shown_by else ()
    lines = list(map(_format_failure, failures[:5]))
    more = [f"- and {len(failures) - 5} more"] if len(failures) > 5 else []
    return join_paragraphs(
        subject, "Failing before the change:" * bool(lines), "\n".join(lines + more)
    )


def _format_failure(failure: TestResult | Failure) -> str:
    reason = failure.reason and f": {format_code(one_line(failure.reason, 160))}"
    return f"- {format_code(failure.name)}{reason}"


def _list_files(view: LoopView, last: Run | None) -> str:
    proof = (last and last.proof) or ProofReport()
    sizes = dict.fromkeys((*proof.code, *proof.tests), "")
    with suppress(UserError):  # Git may have dropped the checkpoints.
        if last and last.tree and view.loop.trees and (found := Checkpoints.open(view.project)):
            changes = found.changes(view.loop.trees[0], last.tree)
            counted = {change.path: f" +{change.added} −{change.removed}" for change in changes}
            sizes = {path: counted.get(path, "") for path in sizes or counted}
    lines = [
        f"- {format_code(path)}{size}{' (tests)' * (path in proof.tests)}"
        for path, size in sizes.items()
    ]
    more = [f"- and {len(lines) - _MOST_FILES} more"] if len(lines) > _MOST_FILES else []
    return "\n".join(lines[:_MOST_FILES] + more)


def _list_checks(proof: ProofReport) -> list[str]:
    marks = to_operator.CHECK_MARKS
    return [f"{marks[c.result]} {CHECK_TITLES[c.name]}: {c.detail}" for c in proof.checks]


def _format_evidence(loop: Loop, run: Run | None) -> str:
    if run is None:
        return ""
    if found := run.citation_report:
        return "\n".join(
            f"- {format_code(c.text)} {c.verdict}: {format_line(c.detail)}" for c in found.citations
        )
    lines = [f"$ {loop.verifier_command}"]
    if run.step == "regression":
        lines += [run.verifier_line, f"$ {loop.regression_command}"]
    lines.append(run.report.result_line if run.passed else run.report.excerpt)
    return join_paragraphs(
        "" if run.passed else format_line(to_sentence(f"in the last run, {run.verdict}")),
        format_block("\n".join(lines).strip()),
        format_list(_list_checks(run.proof)) if run.proof else "",
        format_line(" ".join(run.proof.facts), 2000) if run.proof else "",
    )


def _list_attempts(loop: Loop) -> str:
    if len(loop.attempts) < 2:
        return ""
    words = {"pass": "Passed", "fail": "Failed", "timeout": "Timed out"}
    return "\n".join(
        f"{row.number}. {words.get(row.outcome or row.result, 'Refused')}. "
        f"{format_line(row.hypothesis or row.summary)}".strip()
        for row in loop.attempts
    )


def _format_redline(loop: Loop) -> str:
    if loop.redline is Redline.UNUSED:
        return ""
    escalation = loop.escalation
    return join_paragraphs(
        format_line(escalation.outcome or f"A pass by a stronger model was {loop.redline}."),
        escalation.audit and f"The agent's view of the test: {format_prose(escalation.audit)}",
        escalation.reply and f"The model's reply: {format_prose(escalation.reply)}",
    )
