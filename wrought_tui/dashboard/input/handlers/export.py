"""The clipboard and the editor."""

import os
import shlex
import signal
import subprocess
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input.context import ActionContext
from wrought_tui.dashboard.input.dialogs.common import Choice, Picker
from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.model.timeline import Selection, read_run
from wrought_tui.dashboard.review.view import DiffView
from wrought_tui.dashboard.styles import shorten_home
from wrought_tui.dashboard.tabs.about import build_resume_command
from wrought_tui.dashboard.tabs.proof import format_proof
from wrought_tui.interop.documents import resolve_in_project
from wrought_tui.store import capsules
from wrought_tui.system.masking import mask
from wrought_tui.text import strip_controls


def _list_files(context: ActionContext) -> dict[str, Path]:
    selection, tab = context.selection, context.panes.current
    view, item = selection.view, selection.item
    if view is None:
        return {}
    run = read_run(view, item) if item else None
    named = {name: name for name in (run.changed if run else None) or ()}
    if view.loop.preset.documents:
        named["Document"] = view.loop.subject
    files = {"Log": selection.file(capsules.LOG), "Diff": selection.file(capsules.DIFF)}
    if isinstance(tab, LogView) and tab.id == "Log":
        files["Log"] = tab.path  # It may be a check's.
    for label, name in named.items():
        # These names come from files that the agent can write.
        if resolve_in_project(view.project, name):
            files.setdefault(label, view.project / name)
    files["Brief"] = view.capsules / "redline" / "brief.md"
    return {label: path for label, path in files.items() if path and os.path.isfile(path)}


def _shorten_paths(text: str, selection: Selection) -> str:
    assert selection.entry
    return shorten_home(text.replace(f"{selection.entry.project}/", ""))


def copy(context: ActionContext) -> Picker:
    app, selection, tab, view = context.app, context.selection, context.panes.current, context.view
    run = read_run(view, selection.item) if selection.item else None
    files = _list_files(context)
    texts = {
        "Lines on screen": tab.read_visible_text() if isinstance(tab, LogView | DiffView) else "",
        "Proof": format_proof(selection),
        "Failure excerpt": run.report.excerpt if run and not run.passed else "",
        "Resume command": build_resume_command(view.loop, view.project),
        **{f"{name} path": str(files[name]) for name in ("Log", "Diff") if name in files},
        "Capsules path": str(view.capsules),
        "Verifier command": mask(view.loop.verifier_command),
        "Candidate": view.loop.escalation.reply,
    }

    def send(label: str) -> None:
        app.copy_to_clipboard(strip_controls(texts[label]))
        show_toast(app, f"Copied: {label.lower()}.")

    choices = [
        Choice(label, _shorten_paths(text, selection), partial(send, label))
        for label, text in texts.items()
        if text
    ]
    return Picker("Copy", choices)


def edit(context: ActionContext) -> Picker | None:
    choices = []
    for label, path in _list_files(context).items():
        place = _shorten_paths(str(path), context.selection)
        detail = "changed in this run" if place == label else place
        choices.append(Choice(label, detail, partial(run_editor, context.app, path)))
    if not choices:
        show_toast(context.app, "There is no file to open yet.", "warning")
    return Picker("Open", choices) if choices else None


def run_editor(app: App[Any], path: Path, line: int = 0) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor:
        remedy = f"Set $EDITOR to open files, or press {name_key('copy')} to copy the path."
        show_toast(app, remedy, "warning")
        return
    try:
        with nullcontext() if app.is_headless else app.suspend():
            # Caught in here, because an exception would leave the app suspended.
            message = _call_editor(_build_command(shlex.split(editor), path, line))
    except (SuspendNotSupported, ValueError) as error:
        message = str(error)
    if message:
        show_toast(app, f"$EDITOR ({editor}) failed: {message}.", "error")


def _build_command(editor: list[str], path: Path, line: int) -> list[str]:
    name = os.path.basename("".join(editor[:1]))
    if line and name in ("code", "code-insiders", "codium", "cursor", "windsurf"):
        return [*editor, "--goto", f"{path}:{line}"]
    if line and name in ("subl", "zed", "hx"):
        return [*editor, f"{path}:{line}"]
    return [*editor, *([f"+{line}"] if line else []), str(path)]


def _call_editor(command: list[str]) -> str:
    # ctrl+c is meant for the editor, which would inherit SIG_IGN but doesn't inherit a handler.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = subprocess.call(command)
    except OSError as error:
        return str(error.strerror)
    finally:
        signal.signal(signal.SIGINT, before)
    return "" if code in (0, -signal.SIGINT) else f"exit {code}"
