import re
import subprocess
import sys
from pathlib import Path

from wrought_tui.dashboard.input import actions
from wrought_tui.dashboard.input.dialogs.base import Dialog
from wrought_tui.dashboard.input.dialogs.common import Confirm, TextDialog
from wrought_tui.dashboard.input.dialogs.redline import RedlineDialog
from wrought_tui.dashboard.keymap import USUAL_KEYS, name_keys
from wrought_tui.dashboard.screen import MainScreen

DOCS = Path(__file__).parents[2] / "docs/reference/keys.md"
TABLE = re.compile(r"(?<=<!-- keys -->\n).*(?=<!-- /keys -->)", re.DOTALL)


def key_table():
    rows = ["| Where | Keys | Does | Name |", "|---|---|---|---|"]
    for title, group in actions.GROUPS.items():
        for n, key in enumerate(group):
            spellings = " ".join(f"`{spelling}`" for spelling in name_keys(key.name))
            rows.append(f"| {'' if n else title} | {spellings} | {key.help} | `{key.name}` |")
    return "\n".join(rows) + "\n"


def test_the_docs_list_the_keys_as_they_are(request):
    if request.config.getoption("--snapshot-update"):
        DOCS.write_text(TABLE.sub(lambda _: key_table(), DOCS.read_text()))
    assert TABLE.search(DOCS.read_text())[0] == key_table(), "run pytest with --snapshot-update"


def test_keys_and_names_pair_up():
    for group in actions.SCOPES:
        keys = {(key, a.name) for a in group for key in USUAL_KEYS[a.name].split(",")}
        assert len(keys) == len(dict(keys))
    # Two panes may word an action differently, but it is the same action.
    meanings = {(a.name, a.handler.__code__) for group in actions.GROUPS.values() for a in group}
    assert sorted(name for name, _ in meanings) == sorted(USUAL_KEYS)


def test_every_binding_has_its_actions_name():
    assert [binding.id for binding in MainScreen.BINDINGS] == list(actions.ACTIONS)
    assert [b.id for b in RedlineDialog.BINDINGS] == [a.name for a in actions.REDLINE_DIALOG]


def test_every_handler_exists():
    assert all(a.handler is not actions.CLOSE_DIALOG.handler for a in actions.ACTIONS.values())
    for dialog in (Dialog, Confirm, TextDialog, RedlineDialog):
        for binding in dialog.BINDINGS:
            assert hasattr(dialog, f"action_{binding.action.partition('(')[0]}"), binding


def test_opening_loads_no_dialog_control_or_heavy_widget():
    code = "import sys, wrought_tui.dashboard.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not re.findall(
        r"dialogs|engine\.controls|_markdown|_text_area|watchfiles|tomlkit", loaded
    )
