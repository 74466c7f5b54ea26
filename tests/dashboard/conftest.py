import asyncio
import os
import time

import pytest
from textual._compositor import Compositor
from textual._context import active_app

from wrought_tui.dashboard.app import Dashboard
from wrought_tui.dashboard.model.feed import feed


async def wait_for_empty_queues(*_):
    app, quiet_rounds = active_app.get(), 0
    while quiet_rounds < 5:
        await asyncio.sleep(0)
        nodes = (
            node for screen in app.screen_stack for node in screen.walk_children(with_self=True)
        )
        is_busy = any(node.message_queue_size for node in (app, *nodes))
        is_busy |= isinstance(app, Dashboard) and bool(app.type_ahead.waiting)
        quiet_rounds = 0 if is_busy else quiet_rounds + 1
        if is_busy:
            await asyncio.sleep(0.001)


@pytest.fixture(autouse=True)
def no_needless_work(monkeypatch):
    """This reaches only the test's own process. Tests on a terminal run the app as it is."""
    # The pilot would sleep for 40 ms or more after each key.
    for module in ("app", "pilot"):
        monkeypatch.setattr(f"textual.{module}.wait_for_idle", wait_for_empty_queues)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr(feed, "CHECK_EVERY", 0.25)


@pytest.fixture(autouse=True)
def unseen_frames(monkeypatch):
    """A headless app paints frames for nobody. A test that looks at the screen paints it then."""
    paint = Compositor.render_update

    def paint_screenshots(self, full=False, **options):
        return paint(self, full, **options) if full else None

    monkeypatch.setattr(Compositor, "render_update", paint_screenshots)


@pytest.fixture(scope="session")
def report_folder():
    """Read the plugin's own variable before `home` clears the environment."""
    return os.environ["TEXTUAL_SNAPSHOT_TEMPDIR"]


@pytest.fixture
def looks_as_it_did(snap_compare, home, report_folder, monkeypatch):
    monkeypatch.setenv("TEXTUAL_SNAPSHOT_TEMPDIR", report_folder)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield snap_compare
    time.tzset()
