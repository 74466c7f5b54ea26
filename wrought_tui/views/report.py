"""The report is a loop as Markdown, for a pull request. Others' text is escaped or fenced."""

import re
from collections.abc import Iterable

from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.phases import Redline
from wrought_tui.loop.proof import CHECK_TITLES, ProofReport
from wrought_tui.loop.results import Iteration, Run
from wrought_tui.loop.state import Loop
from wrought_tui.system.masking import mask
from wrought_tui.text import join_names, join_paragraphs, one_line, to_sentence
from wrought_tui.views.redline_evidence import run_of
from wrought_tui.views.status import LoopView


def write_report(view: LoopView) -> str:
    loop = view.loop
    last = loop.last_run or (run_of(view, loop.attempts[-1]) if loop.attempts else None)
    sections = {
        "Doubts": _list(loop.doubts),
        "Proof": _format_proof(last.proof) if last and last.proof else "",
        "Warnings": _list(warning for warning in view.warnings if warning not in loop.doubts),
        "Iterations": _list_iterations(loop),
        "Evidence": _format_evidence(view, last) if last else "",
        "Oracle fixes": "\n\n".join(map(_fence, loop.oracle_fixes)),
        "Redline": _format_redline(loop),
        "Generalize": _fence(loop.generalize_note),
        "Closing note": _fence(loop.closing_note),
    }
    title = f"{loop.finding_id}: {loop.title}" if loop.title else loop.finding_id
    budget = f"{loop.current_iteration} of {loop.max_iterations} iterations"
    standing = to_operator.describe_standing(loop)
    return mask(
        join_paragraphs(
            f"# {_escape(title)}",
            f"**Outcome: {standing}** ({loop.preset.name}, {budget}). {_escape(loop.reason)}",
            *(f"## {heading}\n\n{text}" for heading, text in sections.items() if text),
        )
    )


def _escape(text: str) -> str:
    """Escape text, so that it makes no markup, link or mention."""
    escaped = re.sub(
        r"[\\`*\[\]<>|~#!&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text, 600)
    )
    return escaped.replace("@", "@\u200b")


def _fence(text: str) -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}text\n{text}\n{fence}" if text else ""


def _format_table(heads: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [heads, ("---",) * len(heads), *(tuple(map(_escape, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if rows else ""


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_escape(line)}" for line in lines)


def _format_proof(proof: ProofReport) -> str:
    rows = [(CHECK_TITLES[check.name], check.result, check.detail) for check in proof.checks]
    code = [f"Code: {join_names(proof.code, 20)}."] if proof.code else []
    table = _format_table(("Check", "Result", "Detail"), list(rows))
    return join_paragraphs(table, _list([*code, *proof.facts]))


def _list_iterations(loop: Loop) -> str:
    def cells(name: str, row: Iteration) -> tuple[str, ...]:
        step = " (regression)" if row.step == "regression" and row.result == "fail" else ""
        return (
            name,
            f"{row.outcome or row.result}{step}",
            "" if row.failed is None else str(row.failed),
            row.signature[:4],
            "" if row.added is None else f"+{row.added} −{row.removed}",
            row.hypothesis or row.summary,
        )

    rows = [cells("baseline", loop.baseline.to_row(0, ""))] if loop.baseline else []
    rows += [cells(str(row.number), row) for row in loop.attempts]
    return _format_table(("#", "Result", "Failing", "Signature", "Changed", "Summary"), rows)


def _format_evidence(view: LoopView, run: Run) -> str:
    loop = view.loop
    if run.citation_report:
        citations = [(c.text, c.verdict, c.detail) for c in run.citation_report.citations]
        table = _format_table(("Citation", "Verdict", "Detail"), list(citations))
        return join_paragraphs(_fence(run.citation_report.hypothesis), table)
    outcome = run.report.result_line if run.passed else run.report.excerpt
    lines = [f"$ {loop.verifier_command}"]
    if run.step == "regression":
        lines += [run.verifier_line, f"$ {loop.regression_command}"]
    return join_paragraphs(
        _escape(to_sentence(f"in the last run, {run.verdict}")),
        _fence("\n".join([*lines, outcome]).strip()),
        f"Capsules: {_escape(str(view.capsules.relative_to(view.project)))}/",
    )


def _format_redline(loop: Loop) -> str:
    if loop.redline is Redline.UNUSED:
        return ""
    audit, reply = loop.escalation.audit, loop.escalation.reply
    return join_paragraphs(
        _escape(to_operator.describe_redline(loop)),
        audit and f"The agent's audit of the test:\n\n{_fence(audit)}",
        reply and f"The reply:\n\n{_fence(reply)}",
    )
