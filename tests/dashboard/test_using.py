"""Moving about, searching, copying, themes and hostile text."""

import pytest

from tests.dashboard import scenes
from tests.dashboard.driving import until, watching
from wrought_tui.config import config_folder, config_path, read_config
from wrought_tui.dashboard.styles import shorten_home
from wrought_tui.loop import events
from wrought_tui.loop.phases import Phase, Redline
from wrought_tui.system.files import write_atomically

HOSTILE = "[/x][b]\x1b]0;owned\x07\x1b[2J\x9b1m[@click=app.quit]z"


async def test_enter_on_a_cell_opens_the_log_at_that_failure(tmp_path):
    async with watching(scenes.redline(tmp_path).root, size=(80, 24)) as ui:
        await ui.press("4")
        await ui.sees("stuck", "fixed", "broken, then fixed")
        await ui.press("G", "enter")
        await ui.sees("_ test_free_shipping _", "iteration 1")


async def test_search_takes_every_key_and_escape_backs_out_by_steps(tmp_path):
    async with watching(scenes.running(tmp_path).root) as ui:
        await ui.press("/")
        await ui.type("qacp")
        await ui.press("enter")
        await ui.sees("/qacp: no match")
        assert (ui.main.panes.focus_name, ui.app.toasts) == ("Log", [])
        await ui.press("/")
        await ui.type("assert")
        await ui.press("enter", "n", "N", "z")
        await ui.sees("/assert")
        assert "Iterations" not in ui.text
        await ui.press("escape")
        assert "/assert" not in ui.text
        await ui.press("escape")
        await ui.sees("Iterations")
        for pane in ("Iterations", "Loops", "Loops"):
            await ui.press("escape")
            assert ui.main.panes.focus_name == pane


@pytest.mark.parametrize("size", [(80, 24), (120, 28)])
async def test_filtering_loops_and_tests(tmp_path, size):
    async with watching(*scenes.several(tmp_path / "shop"), size=size) as ui:
        await ui.press("4", "/")
        await ui.type("ship")
        await ui.press("enter")
        await ui.sees("/ship", "test_free_shipping")
        assert ui.main.detail.grid.count == 1
        await ui.press("escape", "escape", "/")
        await ui.type("retry")
        await ui.press("enter")
        await ui.sees("Loops /retry", "Retry storm")
        await ui.press("/")
        await ui.type("zz")
        await ui.press("enter")
        await ui.sees("No match")
        await ui.press("escape")
        await ui.sees("shop F1", "Retry storm")


async def test_the_mouse_reaches_rows_tabs_and_the_footer(tmp_path):
    scene = scenes.running(tmp_path)
    async with watching(scene.root) as ui:
        await ui.pilot.click("#Iterations", (10, 3))
        await ui.sees("iteration 1")
        await ui.pilot.click("Detail", (24, 0))
        await ui.sees("+    return round(")
        await ui.pilot.click("Footer", (12, 0))
        await ui.sees("can't be reopened")
        await ui.pilot.click("#confirm")
        await ui.sees("CANCELLED")


async def test_the_palette_runs_an_action_by_name(tmp_path):
    async with watching(scenes.running(tmp_path).root) as ui:
        await ui.press("ctrl+p")
        await ui.type("qqq")
        await ui.sees("No matches found")
        await ui.press("pageup", "enter")
        await ui.press("ctrl+u")
        await ui.type("resume")
        await until(lambda: "Pause (p)" in ui.text and "Cancel (c)" not in ui.text)
        await ui.press("down", "up", "enter")
        await ui.sees("PAUSED")
        await ui.press("ctrl+p")
        await ui.type("fix-oracle")
        await until(lambda: "Fix test (F)" in ui.text and "Cancel (c)" not in ui.text)
        await ui.press("enter")
        await ui.sees("What is wrong with the test")
        await ui.press("ctrl+p")
        assert len(ui.app.screen_stack) == 2
        await ui.press("escape", "ctrl+p")
        await ui.type("select the run")
        await until(lambda: "Earlier ([)" in ui.text and "Cancel (c)" not in ui.text)
        await ui.press("down", "up", "enter")
        await ui.sees("iteration 1")


async def test_a_dialog_clears_the_toasts_over_it_and_q_closes_it(tmp_path):
    async with watching(scenes.redline(tmp_path).root, size=(80, 24)) as ui:
        for key in "acrDHyt?":
            await ui.press("n")
            await ui.sees("Search the log or the diff first")
            await ui.press(key)
            await ui.settles()
            assert ui.app.screen is not ui.main
            assert not ui.app.screen.query("Toast")
            await ui.press("q")
            await ui.closes_dialogs()


async def test_a_list_stops_at_its_ends_and_takes_two_clicks_to_choose(tmp_path):
    async with watching(scenes.running(tmp_path).root, size=(80, 24)) as ui:
        await ui.press("t", "g", "k", "up")
        await until(lambda: ui.app.theme == "colour-blind")
        await ui.pilot.click("OptionList", (3, 3))
        await until(lambda: ui.app.theme == "light")
        assert (len(ui.app.screen_stack), read_config().theme) == (2, "")
        await ui.pilot.double_click("OptionList", (3, 2))
        await ui.is_told("The theme is now high-contrast")


async def test_a_keymap_rebinds_an_action_by_its_name(tmp_path):
    async with watching(scenes.running(tmp_path).root, size=(80, 24)) as ui:
        ui.app.set_keymap({"cancel": "x"})
        await ui.press("x")
        await ui.sees("can't be reopened")


async def test_e_steps_through_the_failures_from_any_pane(tmp_path):
    async with watching(scenes.running(tmp_path).root, size=(80, 24)) as ui:
        await ui.press("[", "2", "g", "escape", "e", "e")
        await ui.sees("_ test_free_shipping _")
        assert ui.main.panes.focus_name == "Log"


async def test_doubts_about_the_test_are_not_pushed_out_by_a_long_failure(tmp_path):
    scene = scenes.running(tmp_path, max_iterations=4)
    for _ in range(2):
        scene.attempt("Again.", *(letter * 250 for letter in "abc"), edited_tests=("test_x.py",))
    async with watching(scene.root, size=(80, 24)) as ui:
        await ui.press("a")
        await ui.sees("First rule out", "! test_x.py")


async def test_the_longest_reason_leaves_room_for_the_keys_that_answer_it(tmp_path):
    scene = scenes.paused(tmp_path).save(reason="A long story. " * 40)
    async with watching(scene.root, size=(80, 24)) as ui:
        await ui.sees("p resume")


def test_only_the_home_folder_itself_is_shortened(home):
    assert shorten_home(f"{home}/a in /mnt{home}/b") == f"~/a in /mnt{home}/b"


async def test_copying_and_opening_in_the_editor(tmp_path, monkeypatch):
    scene = scenes.running(tmp_path)
    async with watching(scene.root) as ui:
        await ui.press("y", "j", "enter")
        await until(lambda: ui.app.clipboard == f"cd {scene.root} && claude --resume 368f7f3b")
        await ui.press("o", "enter")
        await ui.is_told("Set $EDITOR")
        monkeypatch.setenv("EDITOR", """sh -c 'echo edited >> "$0"'""")
        await ui.press("o", "enter")
        log = scene.project.capsules / "F1/iter_1/run.log"
        await until(lambda: log.read_text().endswith("edited\n"))
        monkeypatch.setenv("EDITOR", "no-such-editor")
        await ui.press("o", "enter")
        await ui.is_told("no-such-editor")


async def test_a_theme_is_previewed_and_only_a_choice_is_remembered(project):
    async with watching(project.root) as ui:
        await ui.press("t", "G")
        await until(lambda: ui.app.theme == "light")
        await ui.press("escape")
        await until(lambda: ui.app.theme == "dark")
        await ui.press("t", "G", "enter")
        await ui.is_told("The theme is now light")
        assert (ui.app.theme, read_config().theme) == ("light", "light")


@pytest.mark.parametrize(
    ("config", "complaint"), [('theme = "mine"', "`theme` is mine"), ("them = 1", "`them`")]
)
async def test_broken_themes_and_configs_are_named_and_the_app_opens(project, config, complaint):
    write_atomically(config_folder() / "themes/mine.toml", b"backgrund = '#000'")
    write_atomically(config_path(), config.encode())
    async with watching(project.root) as ui:
        await ui.is_told("mine.toml: unknown key `backgrund`")
        await ui.is_told(complaint)
        assert ui.app.theme == "dark"


async def test_hostile_text_is_only_text_everywhere(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_TOKEN", "hunter2hunter2")
    fields = dict.fromkeys(("title", "finding_id", "subject"), HOSTILE)
    scene = scenes.running(
        tmp_path / "[red]\x1b[31m", verifier_command=f"{HOSTILE} hunter2hunter2", **fields
    )
    for _ in range(3):
        scene.attempt(HOSTILE, "test_a[/x]", hypothesis=HOSTILE, changed=(HOSTILE,))
    scene.stops(HOSTILE).save(warnings=(f"{HOSTILE} hunter2hunter2",))
    async with watching(scene.root) as ui:
        await ui.sees("[/x][b]")
        scene.then(events.Decline()).save(reason=HOSTILE, closing_note=HOSTILE)
        await ui.sees("EXHAUSTED")
        scene.save(phase=Phase.OFFERED, redline=Redline.OFFERED)
        await ui.is_told("[/x][b]")
        for keys in ("1", "2", "3", "4", "5", "a", "b", *(f"escape escape {k}" for k in "csFrHyo")):
            await ui.press(*keys.split())
            await ui.settles()
            shown = "".join((ui.text, ui.app.title, *ui.app.toasts))
            assert not {"\x1b", "\x07", "\x9b"} & set(shown)
            assert "owned" not in shown
            assert "hunter2" not in shown


async def test_a_thousand_iterations_and_a_tiny_terminal(tmp_path):
    scene = scenes.running(tmp_path)
    rows = tuple(scene.loop.history[-1].replace(iteration=n) for n in range(1000))
    scene.save(history=rows, current_iteration=1000, max_iterations=1000)
    async with watching(scene.root) as ui:
        await ui.press("4")
        await ui.sees("1000/1000", "‹", "test_total_rounds")
        await ui.pilot.resize_terminal(12, 6)
        await ui.press(*"1235c", "escape", "?", "escape")
        await ui.pilot.resize_terminal(80, 24)
        await ui.sees("1000/1000", "q Quit")


async def test_without_colour_the_cursor_and_the_unready_buttons_still_show(tmp_path, monkeypatch):
    def style_of(text):
        strips = ui.app.screen._compositor.render_strips()
        return next(part.style for strip in strips for part in strip if text in part.text)

    monkeypatch.setenv("NO_COLOR", "1")
    async with watching(scenes.redline(tmp_path).root, size=(80, 24)) as ui:
        await ui.press("r")
        await ui.sees("Iteration 5")
        assert style_of("Iteration 5").underline
        assert not style_of("Iteration 4").underline
        await ui.press("escape", "ctrl+p")
        await ui.sees("Approve (a)")
        assert style_of("Approve (a)").underline
        await ui.press("escape", "a")
        await ui.sees("First rule out")
        assert style_of("Approve").strike
        await ui.press("1", "2", "3")
        await until(lambda: not (style_of("Approve").strike or style_of("Manual").strike))
