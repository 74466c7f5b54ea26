"""After a deliberate change, run these with --snapshot-update and look at the result."""

import pytest

from tests.dashboard import scenes
from tests.dashboard.driving import Driver
from tests.dashboard.night_scene import morning
from wrought_tui.config import save_theme
from wrought_tui.dashboard.app import Dashboard

STATUSES = (
    *("running", "verifying", "paused", "redline", "generating", "passed", "exhausted"),
    *("cancelled", "stale", "waiting", "untrusted", "debugging", "investigating", "several"),
    *("proving", "refused", "unproven", "accepted", "unchecked", "reproduced", "passes"),
)
SCREENS = {
    "empty": (None, ""),
    **{status: (status, "") for status in STATUSES},
    "unreadable": ("several", "J J J enter"),
    "overview": ("morning", ""),
    "overview-unfolded": ("morning", ". G"),
    "task": ("morning", "j j j 6"),
    "task-queued": ("morning", "G enter"),
    "dialog-land-all": ("morning", "*"),
    "tab-log": ("redline", "2"),
    "tab-diff": ("redline", "3"),
    "tab-tests": ("redline", "4"),
    "tab-citations": ("investigating", "4"),
    "tab-redline": ("passed", "5"),
    "tab-proof": ("passed", "6"),
    "tab-proof-running": ("proving", "6"),
    "tab-proof-refused": ("refused", "6"),
    "dialog-accept": ("unproven", "A"),
    "dialog-send-back": ("unproven", "+"),
    "dialog-checks": ("unproven", "v"),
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
# The others differ in a wide window only as one of these does.
ALSO_WIDE = (
    "empty",
    "redline",
    "investigating",
    "several",
    "overview",
    "tab-tests",
    "dialog-redline",
    "passes",
    "tab-proof",
)


@pytest.fixture
def matches(looks_as_it_did, home):
    def compare(scene, keys, size):
        root = home.resolve() / "shop"
        root.mkdir()
        made = scene and (morning if scene == "morning" else getattr(scenes, scene))(root)

        async def act(pilot):
            driver = Driver(pilot)
            await driver.settles()
            if keys:
                await pilot.press(*keys.split())
                await driver.settles()
            for field in pilot.app.screen.query("Input"):
                field.cursor_blink = False

        app = Dashboard(made if isinstance(made, list) else [root], clock=scenes.NOW.timestamp)
        return looks_as_it_did(app, terminal_size=size, run_before=act)

    return compare


@pytest.mark.parametrize(
    "case", [*(f"{name}-80x24" for name in SCREENS), *(f"{name}-140x40" for name in ALSO_WIDE)]
)
def test_screen(matches, case):
    name, _, columns_by_rows = case.rpartition("-")
    size = tuple(map(int, columns_by_rows.split("x")))
    assert matches(*SCREENS[name], size)


@pytest.mark.parametrize("theme", ["dark", "light", "high-contrast", "colour-blind"])
def test_theme(matches, theme):
    save_theme(theme)
    assert matches("morning", "j", (120, 24))
