"""Taking the selected run elsewhere: to the clipboard, or to the editor."""

import os
import shlex
import signal
import subprocess
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import App, SuspendNotSupported
from textual.widget import AwaitMount

from wrought_tui.dashboard.actions.operator import READ_ONLY
from wrought_tui.dashboard.alerts import toast
from wrought_tui.dashboard.dialogs.picker import Option, Picker
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.looks import homely
from wrought_tui.dashboard.tabs.about import resume_command
from wrought_tui.dashboard.timeline import Selection, run_of
from wrought_tui.store import capsules
from wrought_tui.system.masking import mask
from wrought_tui.text import strip_controls
from wrought_tui.wrought.documents import resolve_in_project

if TYPE_CHECKING:
    from wrought_tui.dashboard.screen import MainScreen


def _files(selection: Selection) -> dict[str, Path]:
    view, slot = selection.view, selection.slot
    if view is None:
        return {}
    run = run_of(view, slot) if slot else None
    named = {name: name for name in (run.changed if run else None) or ()}
    if view.loop.kind.documents:
        named["Document"] = view.loop.subject
    files = {"Log": selection.file(capsules.LOG), "Diff": selection.file(capsules.DIFF)}
    for label, name in named.items():
        # These names come from files that the agent can write.
        if resolve_in_project(view.project, name):
            files.setdefault(label, view.project / name)
    files["Brief"] = view.capsules / "redline" / "brief.md"
    return {label: path for label, path in files.items() if path and os.path.isfile(path)}


def _shortened(text: str, selection: Selection) -> str:
    assert selection.entry
    return homely(text.replace(f"{selection.entry.project}/", ""))


def copy(screen: "MainScreen") -> AwaitMount | None:
    app, selection, tab = screen.app, screen.selection, screen.detail.current
    view = selection.view
    if view is None:
        toast(app, "There is no loop here to copy from.", "warning")
        return None
    run = run_of(view, selection.slot) if selection.slot else None
    files = _files(selection)
    texts = {
        "Lines on screen": tab.visible_text() if isinstance(tab, LogView) else "",
        "Failure excerpt": run.reading.excerpt if run and not run.passed else "",
        "Resume command": resume_command(view.loop),
        **{f"{name} path": str(files[name]) for name in ("Log", "Diff") if name in files},
        "Capsules path": str(view.capsules),
        "Verifier command": mask(view.loop.verifier_command),
        "Candidate": view.loop.escalation.reply,
    }

    def send(label: str) -> None:
        app.copy_to_clipboard(strip_controls(texts[label]))
        toast(app, f"Copied: {label.lower()}.")

    options = [
        Option(label, _shortened(text, selection), partial(send, label))
        for label, text in texts.items()
        if text
    ]
    return app.push_screen(Picker("Copy", options))


def edit(screen: "MainScreen") -> AwaitMount | None:
    app, files = screen.app, _files(screen.selection)
    if screen.settings.read_only:
        toast(app, READ_ONLY, "warning")
    elif not files:
        toast(app, "There is no file to open yet.", "warning")
    else:
        options = []
        for label, path in files.items():
            place = _shortened(str(path), screen.selection)
            detail = "changed in this run" if place == label else place
            options.append(Option(label, detail, partial(_run_editor, app, path)))
        return app.push_screen(Picker("Open", options))
    return None


def _run_editor(app: App[Any], path: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor:
        toast(app, "Set $EDITOR to open files, or press y to copy the path.", "warning")
        return
    try:
        with nullcontext() if app.is_headless else app.suspend():
            # Caught in here, because an exception would leave the app suspended.
            complaint = _editor_fault([*shlex.split(editor), str(path)])
    except (SuspendNotSupported, ValueError) as error:
        complaint = str(error)
    if complaint:
        toast(app, f"$EDITOR ({editor}) failed: {complaint}.", "error")


def _editor_fault(command: list[str]) -> str:
    # ctrl+c is meant for the editor, which would inherit SIG_IGN but doesn't inherit a handler.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = subprocess.call(command)
    except OSError as error:
        return str(error.strerror)
    finally:
        signal.signal(signal.SIGINT, before)
    return "" if code in (0, -signal.SIGINT) else f"exit {code}"
