"""A loop as Markdown, for a pull request. Other people's text is escaped or fenced."""

import re

from wrought_tui.loop import words
from wrought_tui.loop.model import Loop, Redline
from wrought_tui.loop.runs import Iteration, Run
from wrought_tui.system.masking import mask
from wrought_tui.text import one_line
from wrought_tui.views.redline_evidence import run_of
from wrought_tui.views.status import LoopView


def write_report(view: LoopView) -> str:
    loop = view.loop
    last = loop.last_run or (run_of(view, loop.attempts[-1]) if loop.attempts else None)
    sections = {
        "Warnings": "\n".join(f"- {_prose(warning)}" for warning in view.warnings),
        "Iterations": _iterations(loop),
        "Evidence": _evidence(view, last) if last else "",
        "Oracle fixes": "\n\n".join(map(_block, loop.oracle_fixes)),
        "Redline": _redline(loop),
        "Generalize": _block(loop.generalize_findings),
        "Closing note": _block(loop.closing_note),
    }
    title = f"{loop.finding_id}: {loop.title}" if loop.title else loop.finding_id
    budget = f"{loop.current_iteration} of {loop.max_iterations} iterations"
    return mask(
        words.joined(
            f"# {_prose(title)}",
            f"**Outcome: {loop.status}** ({loop.kind.name}, {budget}). {_prose(loop.reason)}",
            *(f"## {heading}\n\n{text}" for heading, text in sections.items() if text),
        )
    )


def _prose(text: str) -> str:
    """Escaped, so that it makes no markup, link or mention."""
    escaped = re.sub(
        r"[\\`*\[\]<>|~#!&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text, 600)
    )
    return escaped.replace("@", "@\u200b")


def _block(text: str) -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}text\n{text}\n{fence}" if text else ""


def _table(heads: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [heads, ("---",) * len(heads), *(tuple(map(_prose, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if rows else ""


def _iterations(loop: Loop) -> str:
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

    rows = [cells("baseline", loop.baseline.row(0, ""))] if loop.baseline else []
    rows += [cells(str((row.iteration or 0) + 1), row) for row in loop.attempts]
    return _table(("#", "Result", "Failing", "Signature", "Changed", "Summary"), rows)


def _evidence(view: LoopView, run: Run) -> str:
    loop = view.loop
    if run.inquiry:
        citations = [(c.text, c.verdict, c.detail) for c in run.inquiry.citations]
        table = _table(("Citation", "Verdict", "Detail"), list(citations))
        return words.joined(_block(run.inquiry.hypothesis), table)
    outcome = run.reading.result_line if run.passed else run.reading.excerpt
    lines = [f"$ {loop.verifier_command}"]
    if run.step == "regression":
        lines += [run.verifier_line, f"$ {loop.regression_command}"]
    return words.joined(
        _prose(words.sentence(f"in the last run, {run.verdict}")),
        _block("\n".join([*lines, outcome]).strip()),
        f"Capsules: {_prose(str(view.capsules.relative_to(view.project)))}/",
    )


def _redline(loop: Loop) -> str:
    if loop.redline is Redline.UNUSED:
        return ""
    audit, reply = loop.escalation.audit, loop.escalation.reply
    return words.joined(
        _prose(words.redline_story(loop)),
        audit and f"The agent's audit of the test:\n\n{_block(audit)}",
        reply and f"The reply:\n\n{_block(reply)}",
    )
