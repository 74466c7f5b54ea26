"""This script draws the screenshots from the real dashboard, on the demo's loops."""

import asyncio
import os
import re
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from textual.pilot import Pilot

from wrought_tui.dashboard.app import Dashboard
from wrought_tui.demo.night import stage as night
from wrought_tui.demo.stage import BANNER, stage_demo
from wrought_tui.loop.state import Loop

HERE = Path(__file__).parent
SIZE = (124, 27)
# The demo's own pace would take a minute, and none at all would leave every duration at zero.
PACE = 0.3


class Camera:
    def __init__(self, app: Dashboard, pilot: Pilot[None]) -> None:
        self.app, self.pilot = app, pilot

    async def wait_for(self, condition: Callable[[Loop], object]) -> None:
        async with asyncio.timeout(120):
            while not ((view := self.app.main.selection.view) and condition(view.loop)):
                await asyncio.sleep(0.1)

    async def shoot(self, name: str, *keys: str) -> None:
        await self.pilot.press(*keys)
        self.app.clear_notifications()
        await self.pilot.pause(0.5)
        svg = self.app.export_screenshot(title="wrought-tui", simplify=True)
        # Without its remote font, a viewer uses its own monospace one and fetches nothing.
        svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
        svg = re.sub(r"terminal-\d+", name, svg)
        if os.environ["HOME"] in svg:
            raise SystemExit(f"{name}.svg would show a path of this machine.")
        (HERE / f"{name}.svg").write_text(svg)
        print(f"{HERE.name}/{name}.svg", file=sys.__stdout__)


async def fixing(camera: Camera) -> None:
    await camera.wait_for(lambda loop: loop.escalation.audit)
    await camera.shoot("loop", "4")
    await camera.shoot("redline", "a", "1", "2", "3")
    await camera.pilot.press("a")
    await camera.wait_for(lambda loop: loop.closing_note)
    await camera.shoot("proof", "6", "escape", "G")
    camera.app.theme = "light"
    await camera.shoot("light", "5", "escape", "G")


async def investigating(camera: Camera) -> None:
    await camera.wait_for(lambda loop: loop.closing_note)
    await camera.shoot("investigate", "k")


async def morning(camera: Camera) -> None:
    async with asyncio.timeout(60):
        while not camera.app.main.board.complete:
            await asyncio.sleep(0.1)
    await camera.shoot("overview", "j")
    await camera.pilot.press("enter", "!", "c")
    await camera.shoot("review", *"An outage would be a 401 too.", "enter", "g")
    await camera.shoot("agent", "escape", "J", "7", "z")


async def film(root: Path, script: Callable[[Camera], Awaitable[None]], banner: str) -> None:
    app = Dashboard([root], banner=banner, suggested_model="scripted")
    async with app.run_test(size=SIZE) as pilot:
        await script(Camera(app, pilot))


if __name__ == "__main__":
    for name in ("NO_COLOR", "TMUX_PANE"):
        os.environ.pop(name, None)
    for preset, script in {"rca-fix": fixing, "investigate": investigating}.items():
        with stage_demo(preset, pace=PACE) as root:
            asyncio.run(film(root, script, BANNER))
    with night.stage_night(pace=PACE, until_morning=True) as root:
        asyncio.run(film(root, morning, night.BANNER))
