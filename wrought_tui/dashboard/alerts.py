"""Calling the operator: a toast, the bell and the terminal's title."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual.app import App
from textual.notifications import SeverityLevel

from wrought_tui.dashboard.feed.board import Board, Entry
from wrought_tui.dashboard.looks import homely, look_of
from wrought_tui.loop.model import Status
from wrought_tui.text import one_line
from wrought_tui.times import sort_key

NAME = "wrought-tui"
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


def toast(
    app: App[Any], text: str, severity: SeverityLevel = "information", title: str = ""
) -> None:
    seconds = {"information": 3, "warning": 6, "error": 12}[severity]
    text = one_line(homely(text), 600)
    app.notify(text, title=one_line(title, 80), severity=severity, timeout=seconds, markup=False)


def name_of(entry: Entry) -> str:
    finding = entry.view.loop.finding_id if entry.view else ""
    return f"{one_line(entry.project.name, 30)} {one_line(finding, 30)}".strip()


class Alerts:
    def __init__(self, app: App[Any], opened_at: float) -> None:
        self._app = app
        self._opened_at = int(opened_at)
        self._seen: dict[tuple[Path, str], str] = {}
        self._primed = False

    def consider(self, board: Board) -> None:
        loops = [entry for entry in board.entries if entry.view and entry.view.current]
        news = [entry for entry in loops if self._is_news(entry)]
        for entry in news:
            self._announce(entry)
        if any(map(_alert, news)):
            self._app.bell()
        # Never forgotten, so that a loop that was unreadable for a moment is not news again.
        self._seen |= {entry.key: _alert(entry) for entry in loops}
        self._primed = board.complete
        self._entitle(loops)

    def close(self) -> None:
        if self._app.title != NAME:
            self._write(f"\x1b]2;\x07{_RESTORE_TITLE}")

    def _is_news(self, entry: Entry) -> bool:
        assert entry.view
        if entry.key in self._seen:
            return _alert(entry) not in ("", self._seen[entry.key])
        loop = entry.view.loop
        recent = loop.active or sort_key(loop.ended_at).timestamp() >= self._opened_at
        # The first loop of all needs no announcing: it fills the screen.
        return self._primed and recent and bool(_alert(entry) or self._seen)

    def _announce(self, entry: Entry) -> None:
        assert entry.view
        loop, look = entry.view.loop, look_of(entry)
        if not _alert(entry):
            toast(self._app, f"A loop has started: {name_of(entry)}.")
            return
        calm = loop.status in (Status.PASSED, Status.CANCELLED)
        text = loop.reason if loop.alert else f"The loop is stale: {entry.view.stale}."
        title = f"{look.glyph} {name_of(entry)}: {look.word}"
        toast(self._app, text, "information" if calm else "warning", title)

    def _entitle(self, loops: list[Entry]) -> None:
        waiting = sum(entry.needs_operator for entry in loops)
        if waiting > 1:
            title = f"▲ {waiting} loops need you · {NAME}"
        elif loops:
            look = look_of(loops[0])
            title = f"{look.glyph} {name_of(loops[0])} {look.word} · {NAME}"
        else:
            title = f"no loop · {NAME}"
        if title != self._app.title:
            self._write(f"{_SAVE_TITLE if self._app.title == NAME else ''}\x1b]2;{title}\x07")
            self._app.title = title

    def _write(self, sequence: str) -> None:
        # Textual has no call for this. It draws through the same file, whose lock keeps order.
        if not self._app.is_headless and sys.__stderr__:
            with suppress(OSError):
                sys.__stderr__.buffer.write(sequence.encode())
                sys.__stderr__.buffer.flush()


def _alert(entry: Entry) -> str:
    assert entry.view
    return entry.view.loop.alert or ("stale" if entry.view.stale else "")
