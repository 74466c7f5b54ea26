"""The operator's controls: which apply, what each asks first, and what is said afterwards."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from textual.app import App

from wrought_tui.clients.registry import find_caller
from wrought_tui.dashboard.alerts import toast
from wrought_tui.dashboard.feed.board import Board
from wrought_tui.dashboard.keys import CONTROLS, Key
from wrought_tui.dashboard.settings import Settings
from wrought_tui.dashboard.timeline import Selection
from wrought_tui.engine import controls
from wrought_tui.errors import UserError
from wrought_tui.loop import events
from wrought_tui.loop.model import Loop, Status
from wrought_tui.system.faults import explain_error
from wrought_tui.views.status import LoopView

READ_ONLY = "The dashboard is read-only, so it withholds all actions."
_IN_AGENTS_SHELL = (
    "This is an agent's shell, and only the operator may do that. "
    "Open the dashboard in a terminal of your own."
)
_TRIALS: dict[str, events.Event] = {
    # The dialog also opens during reruns, and it is where a manual pass is declined.
    "approve": events.Decline(),
    "cancel": events.Cancel(),
    "steer": events.Steer("a note"),
    "extend": events.Extend(1),
    "rewind": events.Rewound("", ""),
    "fix_oracle": events.FixOracle("a note"),
    "decline": events.Decline(),
    "hand_over": events.HandOver(),
}


def _resumes(loop: Loop) -> bool:
    return loop.status is Status.PAUSED or loop.pause_requested or loop.alert == "waiting"


class Operator:
    def __init__(self, app: App[Any], settings: Settings, acted: Callable[[], None]) -> None:
        self._app, self.settings, self._acted = app, settings, acted
        self.barred = "read-only" if settings.read_only else ""
        """Why controls are withheld, in a word or two."""
        if not self.barred and find_caller(os.environ):
            self.barred = "agent's shell: cancel only"
        self._offers: tuple[LoopView | None, list[Key]] = None, []

    def why_not(self, name: str, view: LoopView | None) -> str:
        if self.settings.read_only:
            return READ_ONLY
        if view is None:
            return "There is no loop here to act on."
        loop = view.loop
        if self.barred:
            return "" if name == "cancel" and view.current and loop.active else _IN_AGENTS_SHELL
        pausing = events.Resume(adopt=True) if loop.untrusted or _resumes(loop) else events.Pause()
        try:
            controls.check(view, _TRIALS.get(name, pausing))
        except UserError as problem:
            return str(problem)
        if name == "rewind" and (loop.kind.cites or not loop.trees):
            return "This loop has no checkpoints: they need git, and investigations keep none."
        return ""

    def offered(self, view: LoopView) -> list[Key]:
        if view is not self._offers[0]:
            label = "Adopt" if view.loop.untrusted else "Resume" if _resumes(view.loop) else "Pause"
            keys = CONTROLS | {"pause": CONTROLS["pause"]._replace(label=label)}
            self._offers = view, [key for name, key in keys.items() if not self.why_not(name, view)]
        return self._offers[1]

    async def begin(self, name: str, selection: Selection) -> None:
        view = selection.view
        if refusal := self.why_not(name, view):
            toast(self._app, refusal, "warning")
            return
        assert view
        if name == "pause" and not view.loop.untrusted:
            control = controls.resume if _resumes(view.loop) else controls.pause
            work = self.reported(partial(control, view))
            self._app.run_worker(self._without_dialog(work))
            return
        from wrought_tui.dashboard.actions.questions import QUESTIONS

        await self._app.push_screen(QUESTIONS[name](self, view, selection.slot))

    def reported(self, control: Callable[..., Loop | None], done: str = "") -> Callable[..., None]:
        """The control, followed by a toast, for running on a thread."""

        def work(*arguments: str) -> None:
            loop = control(*arguments)
            self._acted()
            # A loop that this has paused or ended is announced as any other is.
            if words := done or ("" if loop is None or loop.alert else loop.reason):
                toast(self._app, words)

        return work

    async def _without_dialog(self, work: Callable[[], None]) -> None:
        try:
            await asyncio.to_thread(work)
        except Exception as error:
            toast(self._app, explain_error(error), "error")

    def keep_dialogs_informed(self, board: Board) -> None:
        if len(self._app.screen_stack) == 1:
            return
        from wrought_tui.dashboard.dialogs.base import Dialog

        for dialog in self._app.screen_stack:
            if isinstance(dialog, Dialog) and dialog.view:
                entry = board.find((dialog.view.project, dialog.view.loop.loop_id))
                dialog.loop_is_now(entry.view if entry else None)
