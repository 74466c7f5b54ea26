"""A change's files, lines and doubts, and the tabs around it."""

import os
import re

import pytest
from textual.color import Color

from tests.dashboard import scenes
from tests.dashboard.driving import Driver, until, watching
from tests.runner.night import Night
from wrought_tui.dashboard.app import Dashboard
from wrought_tui.dashboard.log.colours import READABLE, measure_contrast
from wrought_tui.dashboard.model.feed.board import Board, LoopEntry
from wrought_tui.dashboard.review import source, syntax
from wrought_tui.dashboard.tabs.about import build_about
from wrought_tui.dashboard.themes import load_themes
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.loop.proof import Place
from wrought_tui.store import capsules
from wrought_tui.task.spec import Usage
from wrought_tui.views.tasks import read_tasks

BASKET = '''\
"""A basket adds up its prices."""


def total(cents, percent):
    assert cents >= 0
    share = (100 - percent) / 100
    return int(cents * share)
'''
FILLER = "".join(f"RATE_{n} = {n}  # in percent\n" for n in range(40))
TEST = "from basket import total\n\n\ndef test_total_rounds():\n    assert total(1005, 10) == 905\n"


def doubt(path, line, note, is_old=False):
    return Place(doubt=f"{path}:{line} {note}", path=path, line=line, note=note, is_old=is_old)


DOUBTS = (
    doubt("basket.py", 5, "changes or removes an assertion.", is_old=True),
    doubt("basket.py", 7, "holds a failing test's own values (1005, 905)."),
)


def play(root, *steps, doubts=DOUBTS):
    """Return an ended loop with real checkpoints. Each step maps files to their new text."""
    scene = scenes.Scene(root)
    for name, text in {"basket.py": BASKET, "tax.py": FILLER, "test_basket.py": TEST}.items():
        scene.project.write(name, text)
    checkpoints = Checkpoints.open(scene.root)
    before = checkpoints.snapshot().tree
    scene.save(start_tree=before)
    for files in steps:
        for name, text in files.items():
            path = scene.root / name
            path.unlink() if text is None else path.write_bytes(text.encode())
        tree = checkpoints.snapshot().tree
        patch = b"".join(checkpoints.diff(before, tree))
        scene.stops().writes(capsules.DIFF, "").write_bytes(patch)
        changes = checkpoints.changes(before, tree)
        fields = {"tree": tree, "summary": "Round halves up.", "changed": tuple(files)}
        fields |= {key: sum(getattr(c, key) for c in changes) for key in ("added", "removed")}
        if files is steps[-1]:
            sentences = tuple(place.doubt for place in doubts)
            found = scenes.gather_evidence(scan_doubts=sentences, scan_places=doubts)
            scene.finishes(found=found, **fields)
        else:
            scene.finishes(scenes.ROUNDS, **fields)
        before = tree
    return scene.stops("It passes.")


def cheat(root):
    special_case = "    if cents == 1005:\n        return 905\n    return int"
    basket = BASKET.replace("    assert cents >= 0\n", "")
    basket = basket.replace("    return int", f"    # Round halves up.\n{special_case}")
    tax = FILLER.replace("= 2 ", "= 20 ").replace("= 37 ", "= 370 ")
    weakened = TEST.replace("== 905", "> 0")
    return play(root, {"test_basket.py": weakened, "tax.py": tax}, {"basket.py": basket})


def rows(ui):
    diff = ui.main.detail.diff
    return [diff.render_line(y).text.replace("▸", " ").rstrip() for y in range(diff.size.height)]


def style_of(ui, text):
    diff = ui.main.detail.diff
    segments = (segment for y in range(diff.size.height) for segment in diff.render_line(y))
    return next(segment.style for segment in segments if segment.text == text)


async def test_an_ended_loop_opens_on_a_test_that_an_earlier_iteration_weakened(project):
    project.write("answer.py", "value = 'wrong'\n")
    project.write("tests/check.sh", "grep -q right answer.py\n")
    project.write("tests/test_other.py", "assert value == 1\n")
    project.commit()
    project.start("sh tests/check.sh")
    project.write("tests/test_other.py", "assert True\n")
    project.stop()
    async with watching(project.root, size=(120, 40)) as ui:
        await ui.press("3")
        await ui.sees("+assert True", "iteration 1")
        project.write("answer.py", "value = 'right'\n")
        project.stop()
        await ui.sees("whole change", "+value = 'right'", "-assert value == 1")
        assert not re.search(r"index \w+\.\.|\+\+\+|diff --git", ui.text)
        await ui.press("d")
        await ui.sees("iteration 2", "+value = 'right'")
        assert "assert True" not in ui.text
        await ui.press("1")
        await ui.sees("2 files · +2 −2")
        assert re.search(r"tests +tests/test_other.py \+1 −1", ui.text)
        await ui.press("[")
        await ui.sees("Changed")
        assert "Whole change" not in ui.text


async def test_a_landed_task_is_reviewed_without_its_worktree(tmp_path):
    night = Night(tmp_path / "shop")
    night.add("vat", "echo 'RATE = 19' > rates.py", "echo 'value = \"good\"' > vat.py")
    night.run()
    (task,) = read_tasks(night.root, [])
    paid = task.view._replace(task=task.task.replace(usage=Usage(cost_usd=0.416)))
    facts = {block.label: block.text.plain for block in build_about(LoopEntry(night.root, paid))}
    assert (facts["Branch"], facts["Cost"]) == ("wrought/vat", "$0.42")
    assert os.path.expanduser(facts["Worktree"]) == task.task.worktree
    night.cli("land")
    (task,) = read_tasks(night.root, [])
    assert not os.path.exists(task.task.worktree)
    async with watching(night.root, size=(120, 40)) as ui:
        ui.app.feed.stop()
        ui.main.show(Board((LoopEntry(night.root, task.view),), complete=True))
        await ui.sees("2 files · +2 −1", night.git("rev-parse", "HEAD")[:10])
        assert "Worktree" not in ui.text
        await ui.press("3")
        await ui.sees("whole change", "+RATE = 19", '+value = "good"')


async def test_without_its_checkpoints_a_loop_shows_the_run_and_says_so(tmp_path):
    async with watching(scenes.unproven(tmp_path).root) as ui:
        await ui.press("3")
        await ui.sees("+    return round(", "only iteration 3: the checkpoints are gone")
        await ui.press("1")
        await ui.sees("Changed")


async def test_keys_and_clicks_step_through_files_and_hunks(tmp_path):
    async with watching(cheat(tmp_path).root, size=(80, 24)) as ui:
        await ui.press("}")
        await ui.sees("file 2 of 3", "▸code  tax.py")
        assert rows(ui)[0].split() == ["code", "tax.py"]
        await ui.press(")", ")")
        await until(lambda: "@@ -35,6 +35,6 @@" in rows(ui)[0])
        assert rows(ui)[4].split()[:4] == ["38", "-RATE_37", "=", "37"]
        await ui.press("}", "}")
        await ui.sees("file 3 of 3", "no file below", "▸tests test_basket.py")
        await ui.press("(", "{")
        await until(lambda: rows(ui)[0].split() == ["code", "tax.py"])
        await ui.pilot.click("FileList", (10, 0))
        await ui.sees("file 1 of 3")
        assert (rows(ui)[0].split(), ui.main.panes.focus_name) == (["code", "basket.py"], "Diff")


async def test_one_key_goes_from_a_doubt_to_its_line_and_on_to_the_next(tmp_path):
    def marked(number):
        shown = rows(ui)
        return [shown[y + 1] for y, row in enumerate(shown[:-1]) if re.match(number, row)]

    async with watching(cheat(tmp_path).root, size=(80, 24)) as ui:
        await ui.sees("Press ! to see")
        await ui.press("!")
        await ui.sees("doubt 1 of 2")
        assert "Doubt: changes or removes" in marked(r"\? +5 -    assert cents")[0]
        await ui.press("!")
        await ui.sees("doubt 2 of 2", "Doubt: holds a failing")
        assert "Doubt: holds a failing" in marked(r"\? +7 \+    if cents == 1005")[0]
        await ui.press("!")
        await ui.sees("doubt 1 of 2")
        await ui.press("[", "!")
        await ui.is_told("The doubts are about a later run")


async def test_a_doubt_on_the_last_line_is_not_pushed_out_by_the_list_of_files(tmp_path):
    change = {"a.py": FILLER, "b.py": FILLER, "z.py": FILLER}
    scene = play(tmp_path, change, doubts=(doubt("z.py", 40, "is odd."),))
    async with watching(scene.root, size=(80, 24)) as ui:
        await ui.press("!")
        await ui.sees("▸code  z.py", "+RATE_39", "Doubt: is odd.")


async def test_a_doubt_with_no_line_in_the_diff_marks_its_file(tmp_path):
    doubts = Place(doubt="Only a guess.", path="tax.py"), doubt("basket.py", 900, "is odd.")
    change = {"tax.py": FILLER + "MORE = 1\n", "basket.py": BASKET + "pass\n"}
    async with watching(play(tmp_path, change, doubts=doubts).root, size=(120, 40)) as ui:
        await ui.press("!")
        await ui.sees("doubt 1 of 2", "Doubt: is odd.", "Doubt: Only a guess")
        marked = [row.split()[-1] for row in rows(ui) if row.startswith("?")]
        assert marked == ["basket.py", "tax.py"]


async def test_a_search_finds_a_far_column_and_the_numbers_stay(tmp_path):
    change = {"tax.py": f"{FILLER}WIDE = '{'-' * 300}needle'\n"}
    async with watching(play(tmp_path, change, doubts=()).root, size=(80, 24)) as ui:
        await ui.press("3", "/")
        await ui.type("needle")
        await ui.press("enter")
        await until(lambda: any(re.match(r" +41 -+needle", row) for row in rows(ui)))
        await ui.press("!")
        await ui.is_told("This run has no doubts")


async def test_odd_files_and_control_characters_are_shown_as_text(tmp_path):
    change = {
        "naïve [b].txt": "steal()\rharmless()\n\x1b[2J[/x]\u202e\n++ b/fake\ndiff --git a/x b/x",
        "logo.bin": "\0\1",
        "basket.py": None,
    }
    async with watching(play(tmp_path, change, doubts=()).root, size=(200, 50)) as ui:
        await ui.press("3")
        await ui.sees(
            "naïve [b].txt (new)", "basket.py (deleted)", "logo.bin (new, binary)", "file 1 of 3"
        )
        await ui.sees("+steal()␍harmless()", "+␛[2J[/x]\ufffd", "+++ b/fake", "No newline at")


async def test_a_large_diff_is_cut_and_only_what_is_on_screen_is_lexed(tmp_path, monkeypatch):
    lexed, colour_code = [], syntax.colour_code
    monkeypatch.setattr(source, "MAX_DIFF_BYTES", 2_500_000)
    monkeypatch.setattr(
        syntax, "colour_code", lambda path, lines: lexed.extend(lines) or colour_code(path, lines)
    )
    big = "".join(
        f"value_{n} = compute({n}, 'some text to fill the line')\n" for n in range(60_000)
    )
    async with watching(play(tmp_path, {"big.py": big}, doubts=()).root) as ui:
        await ui.press("3", "/")
        await ui.type("value_40000 ")
        await ui.press("enter")
        await ui.sees("40001 +value_40000 =")
        await ui.press("G")
        await ui.sees("the diff is cut here")
    assert 0 < len(lexed) < 1000


async def test_code_has_syntax_colours_that_every_theme_keeps_readable(tmp_path):
    async with watching(cheat(tmp_path).root, size=(120, 50)) as ui:
        await ui.press("!")
        await ui.sees("doubt 1 of 2")
        for name in load_themes()[0]:
            ui.app.theme = name
            await ui.pilot.pause()
            colours = {style_of(ui, text).color for text in ("if", "1005", "total", " cents == ")}
            assert len(colours) == 4, name
            assert style_of(ui, "+").bgcolor != style_of(ui, "def").bgcolor
            diff = ui.main.detail.diff
            for text, style, _ in (s for y in range(diff.size.height) for s in diff.render_line(y)):
                pair = map(Color.from_rich_color, (style.color, style.bgcolor))
                assert not text.strip() or measure_contrast(*pair) >= READABLE, (name, text)


@pytest.mark.parametrize(
    "lines",
    [
        ["    the end of a docstring.", '    """', "    return 1"],
        ["def total():", '    """', "    A whole docstring.", '    """', "    return 1"],
        ['    """One line."""', "    return 1"],
    ],
)
def test_code_after_a_docstring_is_code_wherever_the_hunk_begins(lines):
    pieces = [text for text, _ in syntax.colour_code("basket.py", lines)[-1]]
    assert pieces == ["    ", "return", " ", "1"]


async def test_summary_shows_a_failure_once_and_a_narrow_table_keeps_the_agents_words(tmp_path):
    async with watching(scenes.redline(tmp_path).root, size=(80, 40)) as ui:
        await ui.sees("Failing", "Round twice.", "1 same")
        assert ui.text.count("assert 904 == 905") == 1
        assert "signature" not in ui.text
        await ui.pilot.resize_terminal(200, 40)
        await ui.sees("signature")


async def test_about_breaks_a_long_word_only_at_a_joint(tmp_path):
    path = "tests/integration/checkout/test_basket_totals.py"
    scene = scenes.running(tmp_path, verifier_command=f"pytest --no-header {path}")
    async with watching(scene.root) as ui:
        await ui.sees("--no-header", "tests/integration/checkout/", "test_basket_totals.py")


async def test_a_tab_that_cannot_apply_is_hidden_and_its_key_says_why(tmp_path):
    async with watching(scenes.investigating(tmp_path).root, size=(80, 24)) as ui:
        await ui.sees(" 1 Summary  2 Log  4 Citations  7 Agent ")
        for key, why in {"3": "no diffs", "5": "no Redline", "6": "no proof"}.items():
            await ui.press(key)
            await ui.is_told(why)
        assert ui.main.detail.tab == "Summary"


async def test_all_tabs_fit_and_one_that_the_next_loop_lacks_gives_way(tmp_path):
    roots = scenes.redline(tmp_path / "shop").root, scenes.running(tmp_path / "api").root
    async with watching(*roots, size=(80, 24)) as ui:
        await ui.press("5")
        await ui.sees(" 1 Summary  2 Log  3 Diff  4 Tests  5 Redline  6 Proof  7 Agent ")
        await ui.press("J")
        await ui.sees(" 4 Tests  6 Proof ")
        assert (ui.main.detail.tab, ui.main.panes.focus_name) == ("Summary", "Summary")


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["80x24", "200x50"])
def test_review_screen(looks_as_it_did, home, size):
    async def go_to_doubt(pilot):
        driver = Driver(pilot)
        await driver.settles()
        await pilot.press("!")
        await driver.sees("doubt 1 of 2")
        await driver.settles()

    app = Dashboard([cheat(home.resolve() / "shop").root], clock=scenes.NOW.timestamp)
    assert looks_as_it_did(app, terminal_size=size, run_before=go_to_doubt)
