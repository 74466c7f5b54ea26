"""A task's commit message: the operator's words, or else the agent's, or else the task's name."""

import os
import re
import tempfile
import textwrap
from pathlib import Path

from wrought_tui.git.subjects import list_recent_subjects
from wrought_tui.loop.guards.second_tests import describe_second_tests
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop
from wrought_tui.system.masking import mask
from wrought_tui.task.state import Task
from wrought_tui.text import join_paragraphs, pluralize, strip_controls
from wrought_tui.views.publishable import WIDTH, make_publishable, wrap_body
from wrought_tui.views.status import LoopView

_LONGEST_SUBJECT = 100
_CONVENTIONAL = r"(?:fix|feat|chore|docs|test|refactor|build|ci|perf|style)(?:\(.*\))?!?: "
_VERBS = ("fix", "add", "remove", "drop", "update", "rename", "handle", "support", "allow", "make")


def write_commit_message(view: LoopView) -> str:
    assert view.task
    text = write_description(view.task)
    trailers = f"Wrought-Task: {view.task.name}\nWrought-Proof: {describe_proof(view.loop)}"
    # Git reads trailers only in the last paragraph, so the operator's own must share it.
    has_trailers = view.task.message and re.search(r"\n(?:\n[\w-]+: .*)+\Z", text)
    return f"{text}\n{trailers}" if has_trailers else f"{text}\n\n{trailers}"


def write_description(task: Task) -> str:
    """Return the subject and the body, without our trailers."""
    return join_paragraphs(*split_description(task))


def split_description(task: Task) -> tuple[str, str]:
    """Return its text, and the line that closes its issue. The operator's words stand alone."""
    edited = re.sub(r"(?im)^Wrought-[\w-]+:.*\n?", "", mask(strip_controls(task.message))).strip()
    text = edited or _format_proposal(task) or _make_subject(task)
    if edited or not (issue := task.spec.issue):
        return text, ""
    text = re.sub(rf"\nRefs:? {re.escape(issue.reference)}\.?(?=\n|\Z)", "", text)
    return text.strip(), f"Fixes {issue.reference}"


def describe_proof(loop: Loop) -> str:
    report = loop.last_run.proof if loop.last_run else None
    if loop.proof is Proof.PROVEN:
        fails = report and report.shows_fix
        if (second := loop.second_tests) and second.passed:
            return f"proven; {describe_second_tests(second.replace(set_aside=0))}"
        return "proven; the tests fail without this change" if fails else "proven"
    if loop.proof is Proof.UNCHECKED:
        return "unchecked; the tests passed, and no proof was run"
    doubts = f" with {pluralize(len(loop.doubts), 'doubt')}" if loop.doubts else ""
    return f"unproven; accepted{doubts}" if loop.proof is Proof.ACCEPTED else "unproven"


def clean_for(task: Task, text: str) -> str:
    roots = [task.worktree, task.project]
    roots += [os.path.realpath(root) for root in roots]
    private = (str(Path.home()), tempfile.gettempdir(), os.path.dirname(task.worktree))
    return make_publishable(text, roots, private)


def _format_proposal(task: Task) -> str:
    subject, _, body = clean_for(task, task.proposed_message).partition("\n")
    subject, overflow = " ".join(subject.split()), ""
    if len(subject) > WIDTH and (found := re.fullmatch(r"(.{15,}?)\. ([A-Z].*)", subject)):
        subject, overflow = found[1], found[2]
    if len(subject) > _LONGEST_SUBJECT:
        overflow = f"{subject}. {overflow}" if overflow else subject
        subject = textwrap.shorten(subject, WIDTH, placeholder="…")
    return join_paragraphs(subject.rstrip("."), wrap_body(f"{overflow}\n\n{body}"))


def _make_subject(task: Task) -> str:
    words = re.sub(r"[-_]+", " ", task.name).strip()
    if (issue := task.spec.issue) and re.fullmatch(r"issue \d+", words):
        words = textwrap.shorten(clean_for(task, issue.title), WIDTH - 5, placeholder="…") or words
        words = re.sub(r"^[A-Z](?=[a-z]* )", lambda first: first[0].lower(), words)
    recent = list_recent_subjects(Path(task.project))
    if 2 * sum(bool(re.match(_CONVENTIONAL, subject)) for subject in recent) > len(recent):
        return f"fix: {words.lower().removeprefix('fix ')}"
    has_verb = words.lower().startswith(tuple(f"{verb} " for verb in _VERBS))
    return words[0].upper() + words[1:] if has_verb else f"Fix {words}"
