"""After a deliberate change: pytest tests/dashboard --snapshot-update, and look at the result."""

import os

import pytest

from tests.dashboard import scenes
from tests.dashboard.driving import Driver
from wrought_tui.config import remember_theme
from wrought_tui.dashboard.app import Dashboard

STATUSES = (
    *("running", "verifying", "paused", "redline", "generating", "passed", "exhausted"),
    *("cancelled", "stale", "waiting", "untrusted", "debugging", "investigating", "several"),
)
SCREENS = {
    "empty": (None, ""),
    **{status: (status, "") for status in STATUSES},
    "unreadable": ("several", "J J"),
    "tab-log": ("redline", "2"),
    "tab-diff": ("redline", "3"),
    "tab-tests": ("redline", "4"),
    "tab-citations": ("investigating", "4"),
    "tab-redline": ("passed", "5"),
    "zoomed-search": ("redline", "z / 9 0 4 enter"),
    "dialog-redline": ("redline", "a 1 2"),
    "dialog-brief": ("redline", "a b"),
    "dialog-manual": ("redline", "a 1 2 3 m"),
    "dialog-decline": ("redline", "D"),
    "dialog-fix-oracle": ("redline", "F"),
    "dialog-rewind": ("redline", "r"),
    "dialog-cancel": ("running", "c"),
    "dialog-steer": ("running", "s"),
    "dialog-extend": ("exhausted", "+"),
    "dialog-hand-over": ("stale", "H"),
    "dialog-adopt": ("untrusted", "p"),
    "dialog-copy": ("running", "y"),
    "dialog-open": ("running", "o"),
    "dialog-theme": ("running", "t"),
    "dialog-palette": ("running", "ctrl+p l o g"),
    "dialog-help": ("running", "?"),
}


@pytest.fixture(scope="module")
def report_folder():
    """The plugin's own variable, read before `home` clears the environment."""
    return os.environ["TEXTUAL_SNAPSHOT_TEMPDIR"]


@pytest.fixture
def matches(snap_compare, home, report_folder, monkeypatch):
    monkeypatch.setenv("TEXTUAL_SNAPSHOT_TEMPDIR", report_folder)

    def compare(scene, keys, size):
        root = home.resolve() / "shop"
        root.mkdir()
        made = scene and getattr(scenes, scene)(root)

        async def act(pilot):
            driver = Driver(pilot)
            await driver.settles()
            for key in keys.split():
                await pilot.press(key)
                await driver.settles()
            for field in pilot.app.screen.query("Input"):
                field.cursor_blink = False

        app = Dashboard(made if isinstance(made, list) else [root], clock=scenes.NOW.timestamp)
        return snap_compare(app, terminal_size=size, run_before=act)

    return compare


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("name", SCREENS)
def test_screen(matches, name, size):
    assert matches(*SCREENS[name], size)


@pytest.mark.parametrize("theme", ["dark", "light", "high-contrast", "colour-blind"])
def test_theme(matches, theme):
    remember_theme(theme)
    assert matches("several", "4", (100, 24))
