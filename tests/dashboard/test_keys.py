import re
import subprocess
import sys
from pathlib import Path

from wrought_tui.dashboard import keys

DOCS = Path(__file__).parents[2] / "docs/dashboard.md"
TABLE = re.compile(r"(?<=<!-- keys -->\n).*(?=<!-- /keys -->)", re.DOTALL)


def key_table():
    rows = ["| Where | Keys | Does |", "|---|---|---|"]
    for title, group in keys.groups().items():
        for n, key in enumerate(group):
            spellings = " ".join(f"`{spelling}`" for spelling in key.spellings)
            rows.append(f"| {'' if n else title} | {spellings} | {key.help} |")
    return "\n".join(rows) + "\n"


def test_the_docs_list_the_keys_as_they_are(request):
    if request.config.getoption("--snapshot-update"):
        DOCS.write_text(TABLE.sub(lambda _: key_table(), DOCS.read_text()))
    assert TABLE.search(DOCS.read_text())[0] == key_table(), "run pytest with --snapshot-update"


def test_no_key_has_two_actions():
    actions = {}
    for key in keys.SCREEN_KEYS:
        for name in key.keys.split(","):
            assert actions.setdefault(name, key.action) == key.action


def test_opening_loads_no_dialog_control_or_heavy_widget():
    code = "import sys, wrought_tui.dashboard.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not re.findall(r"dialogs|engine\.controls|_markdown|_text_area|watchfiles", loaded)
