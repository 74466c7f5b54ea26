"""What has been edited in a list since a task was launched, and what each edit calls for."""

import difflib

from wrought_tui.loop.presets import PRESETS
from wrought_tui.task.spec import TaskSpec
from wrought_tui.text import clip, join_paragraphs

PROBLEM_KEYS = ("prompt", "report", "issue")
GRADING_KEYS = (
    *("verifier", "regression", "setup", "timeout", "repeat"),
    *("tests", "junit", "proof", "second_tests"),
)
_OTHER_KEYS = ("instructions", "max_iterations", "teardown", "allow")
_MAX_PROBLEM = 25_000


def list_edits(old: TaskSpec, new: TaskSpec) -> list[str]:
    """Return the keys of the list that differ."""
    keys = (*PROBLEM_KEYS, *GRADING_KEYS, *_OTHER_KEYS)
    if old.derive_regression is None:
        old = old.replace(derive_regression=new.derive_regression)
    edits = [key for key in keys if _read_key(old, key) != _read_key(new, key)]
    return edits + ["preset"] * changes_kind(old, new)


def _read_key(spec: TaskSpec, key: str) -> object:
    match key:
        case "prompt" | "instructions":
            return getattr(spec, key).split()
        case "report":
            return spec.report_text.split()
        case "issue":
            return spec.issue and (spec.issue.reference, spec.issue.quote)
        case "verifier":
            return spec.verifier, spec.verifier_derived
        case "regression":
            return spec.regression or spec.derive_regression
    return getattr(spec, key)


def changes_kind(old: TaskSpec, new: TaskSpec) -> bool:
    """No loop can turn from a fix into an investigation, or back."""
    return PRESETS[old.preset].grading != PRESETS[new.preset].grading


def changes_issue(old: TaskSpec, new: TaskSpec) -> bool:
    """One issue's fix must not close another."""
    return bool(old.issue and new.issue and old.issue.reference != new.issue.reference)


def write_note(old: TaskSpec, new: TaskSpec, edits: list[str]) -> str:
    """Tell the agent what it is now asked, or return "" if that is as before."""
    problem = instructions = ""
    if "report" in edits and old.report == new.report:
        texts = old.report_text.splitlines(), new.report_text.splitlines()
        diff = "\n".join([*difflib.unified_diff(*texts, lineterm="")][2:])
        problem = f"{new.report} has been edited so. Leave your copy of it as it is.\n{diff}"
    elif any(key in edits for key in PROBLEM_KEYS):
        statement = new.problem or "Make the verifier pass."
        problem = f"The task has been reworded. This replaces its earlier wording:\n{statement}"
    if "instructions" in edits:
        instructions = "The earlier instructions no longer hold."
        if new.instructions:
            instructions = f"These instructions replace any earlier ones:\n{new.instructions}"
    return join_paragraphs(clip(problem, _MAX_PROBLEM), instructions)
