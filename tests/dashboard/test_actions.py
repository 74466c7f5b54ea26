import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from textual.app import App

from wrought_tui.dashboard import actions
from wrought_tui.dashboard.dialogs.redline import RedlineDialog
from wrought_tui.dashboard.screen import MainScreen

DOCS = Path(__file__).parents[2] / "docs/keys.md"
TABLE = re.compile(r"(?<=<!-- keys -->\n).*(?=<!-- /keys -->)", re.DOTALL)


def key_table():
    rows = ["| Where | Keys | Does | Name |", "|---|---|---|---|"]
    for title, group in actions.GROUPS.items():
        for n, key in enumerate(group):
            spellings = " ".join(f"`{spelling}`" for spelling in key.key_names)
            rows.append(f"| {'' if n else title} | {spellings} | {key.help} | `{key.name}` |")
    return "\n".join(rows) + "\n"


def test_the_docs_list_the_keys_as_they_are(request):
    if request.config.getoption("--snapshot-update"):
        DOCS.write_text(TABLE.sub(lambda _: key_table(), DOCS.read_text()))
    assert TABLE.search(DOCS.read_text())[0] == key_table(), "run pytest with --snapshot-update"


def test_keys_and_names_pair_up():
    for group in actions.SCOPES:
        keys = {(key, a.name) for a in group for key in a.keys.split(",")}
        assert len(keys) == len(dict(keys))
    meanings = {(a.name, a.keys, a.handler) for group in actions.GROUPS.values() for a in group}
    assert len(meanings) == len({name for name, *_ in meanings})


def test_every_binding_has_its_actions_name():
    assert [binding.id for binding in MainScreen.BINDINGS] == list(actions.ACTIONS)
    assert [b.id for b in RedlineDialog.BINDINGS] == [a.name for a in actions.REDLINE_DIALOG]


def test_every_handler_exists():
    for action in (*actions.ACTIONS.values(), *actions.REDLINE_DIALOG):
        module, _, name = action.handler.partition("(")[0].rpartition(".")
        if module in ("", "app"):
            screen = RedlineDialog if action in actions.REDLINE_DIALOG else MainScreen
            assert hasattr(App if module else screen, f"action_{name}"), action
        else:
            assert hasattr(import_module(f"wrought_tui.dashboard.handlers.{module}"), name), action


def test_opening_loads_no_dialog_control_or_heavy_widget():
    code = "import sys, wrought_tui.dashboard.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not re.findall(
        r"dialogs|engine\.controls|_markdown|_text_area|watchfiles|tomlkit", loaded
    )
