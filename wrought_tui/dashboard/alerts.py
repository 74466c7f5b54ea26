"""Alerts call the operator with a toast, the bell and the terminal's title."""

import sys
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.notifications import SeverityLevel

from wrought_tui.dashboard.model.feed.board import Board, EntryKey, LoopEntry
from wrought_tui.dashboard.styles import get_status_style, shorten_home
from wrought_tui.text import one_line
from wrought_tui.times import sort_key

NAME = "wrought-tui"
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


def show_toast(
    app: App[Any], text: str, severity: SeverityLevel = "information", title: str = ""
) -> None:
    seconds = {"information": 3, "warning": 6, "error": 12}[severity]
    text = one_line(shorten_home(text), 600)
    app.notify(text, title=one_line(title, 80), severity=severity, timeout=seconds, markup=False)


def format_name(entry: LoopEntry) -> str:
    return f"{one_line(entry.checkout.name, 30)} {entry.row.name if entry.key[1] else ''}".strip()


class Alerts:
    def __init__(self, app: App[Any], opened_at: float) -> None:
        self._app = app
        self._opened_at = int(opened_at)
        self._seen: dict[EntryKey, str] = {}
        self._board_was_complete = False

    def update(self, board: Board) -> None:
        loops = [entry for entry in board.entries if entry.is_current or entry.needs_operator]
        new = [entry for entry in loops if self._is_new(entry)]
        for entry in new:
            self._announce(entry)
        if any(map(_get_alert, new)):
            self._app.bell()
        # Never forgotten, so that a loop that was unreadable for a moment isn't announced again.
        self._seen |= {entry.key: _get_alert(entry) for entry in loops}
        self._board_was_complete = board.complete
        self._update_title(loops)

    def close(self) -> None:
        if self._app.title != NAME:
            self._write(f"\x1b]2;\x07{_RESTORE_TITLE}")

    def _is_new(self, entry: LoopEntry) -> bool:
        if entry.key in self._seen:
            return _get_alert(entry) not in ("", self._seen[entry.key])
        if entry.task or not entry.view:
            return self._board_was_complete and entry.needs_operator
        loop = entry.view.loop
        recent = loop.active or sort_key(loop.ended_at).timestamp() >= self._opened_at
        # The first loop of all needs no announcing: it fills the screen.
        return self._board_was_complete and recent and bool(_get_alert(entry) or self._seen)

    def _announce(self, entry: LoopEntry) -> None:
        view, style = entry.view, get_status_style(entry)
        if not _get_alert(entry):
            show_toast(self._app, f"A loop has started: {format_name(entry)}.")
            return
        text = (
            view.loop.reason if view and view.loop.alert and not entry.task else entry.row.explain()
        )
        title = f"{style.glyph} {format_name(entry)}: {style.word}"
        show_toast(self._app, text, "warning" if entry.needs_operator else "information", title)

    def _update_title(self, loops: list[LoopEntry]) -> None:
        waiting = sum(entry.needs_operator for entry in loops)
        if waiting > 1:
            title = f"▲ {waiting} loops need you · {NAME}"
        elif loops:
            style = get_status_style(loops[0])
            title = f"{style.glyph} {format_name(loops[0])} {style.word} · {NAME}"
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


def _get_alert(entry: LoopEntry) -> str:
    if entry.task or not entry.view:
        # A night's passes are no reason to ring.
        return entry.row.standing.word if entry.needs_operator else ""
    return entry.view.loop.alert or ("stale" if entry.view.stale else "")
