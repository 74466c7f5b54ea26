"""What leaves the loop as it is: help, copying, the editor and the theme."""

import os
import shlex
import subprocess
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import App, SuspendNotSupported
from textual.content import Content
from textual.widget import AwaitMount

from wrought_tui.dashboard import keys
from wrought_tui.dashboard.actions.operator import READ_ONLY
from wrought_tui.dashboard.alerts import toast
from wrought_tui.dashboard.dialogs.picker import Option, Picker
from wrought_tui.dashboard.dialogs.reader import Reader
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.looks import KEY, homely
from wrought_tui.dashboard.tabs.about import resume_command
from wrought_tui.dashboard.timeline import Selection, run_of
from wrought_tui.dashboard.widgets.page import Block, heading, paragraphs
from wrought_tui.engine.masking import masked
from wrought_tui.loop.errors import Problem
from wrought_tui.loop.text import plain
from wrought_tui.project import capsules
from wrought_tui.project.config import remember_theme

if TYPE_CHECKING:
    from wrought_tui.dashboard.screen import MainScreen

_LEGEND = {
    "↓2 ↑1": "Fewer or more tests fail than in the run before",
    "same seen": "The same failure as in the run before, or in an earlier one",
    "✗ · s ?": "In the Tests tab: failed, passed, skipped, not known",
    "b r1": "The baseline, and a rerun of the unchanged tree",
}


def _help(screen: "MainScreen") -> AwaitMount | None:
    groups = [
        [heading(title), *(Block(Content(k.help), " ".join(k.spellings), KEY) for k in group)]
        for title, group in keys.groups(screen.pane).items()
    ]
    legend = [heading("Signs"), *(Block(Content(text), sign) for sign, text in _LEGEND.items())]
    return screen.app.push_screen(Reader("Keys", paragraphs(*groups, legend)))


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
        if "\0" not in name and _is_inside(view.project / name, view.project):
            files.setdefault(label, view.project / name)
    files["Brief"] = view.capsules / "redline" / "brief.md"
    return {label: path for label, path in files.items() if path and os.path.isfile(path)}


def _is_inside(path: Path, project: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(project)


def _shortened(text: str, selection: Selection) -> str:
    assert selection.entry
    return homely(text.replace(f"{selection.entry.project}/", ""))


def _copy(screen: "MainScreen") -> AwaitMount | None:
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
        "Verifier command": masked(view.loop.verifier_command),
        "Candidate": view.loop.escalation.reply,
    }

    def copy(label: str) -> None:
        app.copy_to_clipboard(plain(texts[label]))
        toast(app, f"Copied: {label.lower()}.")

    options = [
        Option(label, _shortened(text, selection), partial(copy, label))
        for label, text in texts.items()
        if text
    ]
    return app.push_screen(Picker("Copy", options))


def _edit(screen: "MainScreen") -> AwaitMount | None:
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
    try:
        code = subprocess.call(command)
    except OSError as error:
        return str(error.strerror)
    return f"exit {code}" if code else ""


def _theme(screen: "MainScreen") -> AwaitMount | None:
    app = screen.app
    before, names = app.theme, sorted(app.available_themes)

    def wear(name: str) -> None:
        app.theme = name

    def keep(name: str) -> None:
        wear(name)
        try:
            remember_theme(name)
        except Problem as problem:
            toast(app, str(problem), "error")
        else:
            toast(app, f"The theme is now {name}.")

    options = [Option(name, "", partial(keep, name), partial(wear, name)) for name in names]
    picker = Picker("Use theme", options, cursor=names.index(before))
    return app.push_screen(picker, lambda done: None if done else wear(before))


ERRANDS: dict[str, Callable[["MainScreen"], AwaitMount | None]] = {
    "help": _help,
    "copy": _copy,
    "edit": _edit,
    "theme": _theme,
}
