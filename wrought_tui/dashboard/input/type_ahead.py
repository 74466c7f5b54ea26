"""Textual sends a burst of keys to whatever had the focus before the first of them took effect."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.events import Event, Key
from textual.message_pump import MessagePump
from textual.worker import Worker

HOLDS_KEYS = "holds keys"
"""Later keys wait for a worker of this group, such as one that ends by closing a dialog."""
PATIENCE_SECONDS = 3.0
"""Work that hangs must not take the keyboard with it."""


class TypeAhead:
    """It delivers each key or paste once the one before has had its effect."""

    def __init__(self, app: App[Any], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self.waiting: deque[Event] = deque()
        self._is_busy = False
        self._overdue: set[Worker[Any]] = set()

    async def take(self, event: Event) -> None:
        if self._is_busy:
            self.waiting.append(event)
        else:
            self._is_busy = True
            self._app.run_worker(self._deliver_the_rest)  # type: ignore[arg-type]
            await self._deliver(event)

    async def _deliver_the_rest(self) -> None:
        while True:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    await self._wait_for_effects()
            except TimeoutError:
                self._overdue = set(self._app.workers)
            if not self.waiting:
                break
            self._app.call_later(self._deliver, self.waiting.popleft())
        self._is_busy = False

    async def _wait_for_effects(self) -> None:
        app, quiet_rounds = self._app, 0
        await _wait_for_turn(app)
        # A handler that is under way is in no queue, so one quiet round is not enough.
        while quiet_rounds < 2 and app.screen_stack:
            screen, focused = app.screen, app.focused
            for node in (focused or screen).ancestors_with_self:
                await _wait_for_turn(node)
            nodes = (app, *screen.walk_children(with_self=True))
            is_quiet = not any(node.message_queue_size for node in nodes)
            is_same = app.screen_stack[-1:] == [screen] and app.focused is focused
            quiet_rounds = quiet_rounds + 1 if is_quiet and is_same else 0
            # Worker.wait would cancel the work when patience runs out.
            while any(map(self._holds_keys, app.workers)):
                quiet_rounds = 0
                await asyncio.sleep(0.01)

    def _holds_keys(self, worker: Worker[Any]) -> bool:
        if worker.is_finished or worker in self._overdue:
            return False
        upcoming = self.waiting[0] if self.waiting else None
        is_enter = isinstance(upcoming, Key) and upcoming.key == "enter"
        # Enter chooses from what the palette has yet to find.
        is_search = worker.node in [s for s in self._app.screen_stack if s.is_modal]
        return worker.group == HOLDS_KEYS or (is_enter and is_search)


async def _wait_for_turn(node: MessagePump) -> None:
    """Return once the node has handled the messages that it has now, or has been removed."""
    handled = asyncio.Event()
    is_posted = node.call_later(handled.set)
    while is_posted and not handled.is_set():
        with suppress(TimeoutError):
            async with asyncio.timeout(0.05):
                await handled.wait()
        is_posted = node.is_attached
