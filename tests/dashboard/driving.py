"""Opening the dashboard in a test, and waiting for what it shows."""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

from textual.events import Key

from wrought_tui import dashboard
from wrought_tui.dashboard.app import Dashboard


class Recorded(Dashboard):
    """This app keeps its toasts and bells, which a headless app would drop."""

    CSS_PATH = Path(dashboard.__file__).with_name(Dashboard.CSS_PATH)

    def __init__(self, *arguments, **options):
        self.toasts, self.bells = [], 0
        super().__init__(*arguments, **options)

    def notify(self, message, *, title="", **options):
        self.toasts.append(f"{title} {message}".strip())
        super().notify(message, title=title, **options)

    def bell(self):
        self.bells += 1


async def until(condition, what="the condition"):
    pause = 0.005
    try:
        async with asyncio.timeout(60):
            while not (result := condition()):
                await asyncio.sleep(pause := min(2 * pause, 0.08))
    except TimeoutError:
        raise AssertionError(f"gave up waiting for {what() if callable(what) else what}") from None
    return result


def screen_text(app):
    # A screenshot gives the same text, at ten times the cost.
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def main(self):
        return self.app.main

    @property
    def text(self):
        return screen_text(self.app)

    async def type(self, text):
        """Send the text to the focused field in one burst."""
        field = self.app.focused
        self.send_burst(*text)
        await until(lambda: field.value.endswith(text), text)
        await self.pilot.pause()

    def send_burst(self, *keys):
        """As a terminal does, with no wait between them."""
        for key in keys:
            self.app.post_message(Key(key, key if len(key) == 1 else None))

    async def sees(self, *texts):
        await until(
            lambda: all(map(self.text.__contains__, texts)),
            lambda: f"{texts} in\n{self.text}",
        )

    async def is_told(self, text):
        await until(
            lambda: any(text in toast for toast in self.app.toasts),
            lambda: f"{text!r} in {self.app.toasts}",
        )

    async def closes_dialogs(self):
        await until(lambda: self.app.screen is self.main, lambda: f"no dialog over\n{self.text}")

    async def settles(self):
        await until(lambda: self.main.board.complete)
        await self.pilot.pause()
        await until(lambda: all(worker.is_finished for worker in self.app.workers))
        await self.pilot.pause()


@asynccontextmanager
async def watching(*roots, size=(120, 28), **options):
    async with Recorded(list(roots), **options).run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        await driver.settles()
        yield driver
