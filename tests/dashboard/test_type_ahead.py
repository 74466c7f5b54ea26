"""Keys that come in one burst do what they would do one by one."""

from threading import Event

from tests.dashboard import scenes
from tests.dashboard.driving import until, watching
from wrought_tui.dashboard.input import type_ahead
from wrought_tui.engine import controls


async def test_one_burst_goes_through_dialogs_a_search_and_the_palette(tmp_path, monkeypatch):
    monkeypatch.setattr(type_ahead, "PATIENCE_SECONDS", 60)
    scene = scenes.running(tmp_path)
    async with watching(scene.root) as ui:
        ui.send_burst(
            *("s", *"first", "enter", "s", *"second", "enter"),
            *("c", "n", "question_mark", "escape", "c", "enter"),
            *("F", "tab", *"make", "enter"),
            *("slash", *"904", "enter", "ctrl+p", *"zoom", "enter", "4"),
        )
        await until(lambda: ui.main.detail.tab == "Tests", lambda: ui.text)
        assert ui.app.screen is ui.main
        assert (ui.main.detail.output.filter, ui.main.panes.is_zoomed) == ("904", True)
    state = scene.project.state
    notes = [note["text"].split()[-1] for note in state["outbox"] if note["kind"] == "steer"]
    assert notes == ["first", "second"]
    assert (state["status"], state["verifier_command"]) == ("running", "make")


async def test_work_that_hangs_does_not_take_the_keyboard(tmp_path, monkeypatch):
    release = Event()
    monkeypatch.setattr(type_ahead, "PATIENCE_SECONDS", 0.5)
    monkeypatch.setattr(controls, "cancel", lambda _: release.wait(60) and None)
    async with watching(scenes.running(tmp_path).root) as ui:
        try:
            ui.send_burst("c", "y", "escape", "4")
            await until(lambda: ui.main.detail.tab == "Tests")
        finally:
            release.set()
