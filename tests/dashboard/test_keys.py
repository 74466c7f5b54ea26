import pytest

from tests.dashboard import scenes
from tests.dashboard.driving import watching
from wrought_tui.config import config_path, read_config, save_theme
from wrought_tui.dashboard.input.keys import build_keymap
from wrought_tui.errors import UserError
from wrought_tui.system.files import write_atomically


def configure(text):
    write_atomically(config_path(), text.encode())


@pytest.mark.parametrize(
    ("written", "keys"),
    [
        ("C", "C"),
        ("shift+c", "C"),
        ("Ctrl+N", "ctrl+n"),
        ("ctrl + n, F5", "ctrl+n,f5"),
        (["w", "alt+w"], "w,alt+w"),
        (",", "comma"),
        (" ", "space"),
        ("semicolon", ";"),
        ("é", "é"),
    ],
)
def test_the_ways_to_write_a_key(written, keys):
    assert build_keymap({"cancel": written}) == {"cancel": keys}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"cancle": "C"}, "Did you mean `cancel`"),
        ({"zzzz": "C"}, "lists the names"),
        ({"cancel": 9}, "needs a key in quotes"),
        ({"cancel": []}, "needs a key in quotes"),
        ({"cancel": ""}, "is no key"),
        ({"cancel": "gg"}, "is no key"),
        ({"cancel": "s"}, "`steer` and `cancel` both have the key s"),
        ({"cancel": "question_mark"}, "`cancel` and `help` both"),
        ({"cancel": "ctrl+c", "quit": "Q"}, "`quit` and `cancel` both"),
        ({"dialog_yes": "enter"}, "buttons` and `dialog_yes` both"),
        ({"steer": "ctrl+m"}, "both have the key enter"),
        ({"down": "n", "next_match": "m"}, "`down` and `dialog_no` both"),
    ],
)
def test_a_table_that_would_misfire_is_refused(table, message):
    with pytest.raises(UserError, match=message):
        build_keymap(table)


async def test_swapped_keys_act_and_show_as_the_user_wrote_them(tmp_path):
    configure(
        '[keys]\ncancel = "s"\nsteer = "c"\ndialog_yes = "o"\nshow_log = "["\nprevious_run = ","\n'
    )
    async with watching(scenes.running(tmp_path).root) as ui:
        await ui.sees("c Steer", "s Cancel", "[ Log")
        await ui.press("comma", "[")
        await ui.sees("iteration 1 ·", "FAILED test_basket.py")
        await ui.press("s", "y")
        await ui.sees("o Cancel the loop")
        await ui.press("o")
        await ui.sees("CANCELLED")


async def test_one_wrong_line_leaves_all_keys_as_they_were(tmp_path):
    configure('[keys]\ncancel = "C"\nsteer = "nokey"\n')
    async with watching(scenes.running(tmp_path).root) as ui:
        await ui.is_told("config.toml: [keys]: `steer`")
        await ui.sees("c Cancel")


def test_a_setting_is_never_lost_in_the_table():
    configure('[keys]\ncancel = "C"\n')
    save_theme("light")
    assert (read_config().theme, read_config().keys) == ("light", {"cancel": "C"})
    configure('[keys]\ncancel = "C"\nproof = false\n')
    with pytest.raises(UserError, match=r"Move its line above \[keys\]"):
        read_config()
