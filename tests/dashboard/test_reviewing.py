"""The review on the whole screen: reading, commenting, sending back and editing by hand."""

import re
import subprocess
import threading

import pytest
from textual.events import Key
from textual.keys import _character_to_key

from tests.dashboard import scenes
from tests.dashboard.driving import Driver, until, watching
from tests.dashboard.night_scene import NightScene
from tests.dashboard.test_review import BASKET, FILLER, TEST, play, rows, style_of
from tests.runner.night import Night, fix
from tests.support import FIXTURES
from wrought_tui.config import save_theme
from wrought_tui.dashboard.app import Dashboard
from wrought_tui.dashboard.review.anchors import locate_comment
from wrought_tui.dashboard.review.patch import read_patch
from wrought_tui.dashboard.review.source import locate_comments
from wrought_tui.errors import UserError
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.loop.proof import ProofReport
from wrought_tui.store.comments import Comment, format_comments, read_comments, save_comment
from wrought_tui.views.status import read_view

ROUNDED = BASKET.replace("int(", "round(")


async def burst(ui, *parts):
    """Send all at once. A list holds the names of keys, and a string is typed."""
    for part in parts:
        for key in part:
            ui.app.post_message(
                Key(_character_to_key(key), key) if len(key) == 1 else Key(key, None)
            )
    await ui.pilot.pause()


async def go_to(ui, text):
    await ui.press("/")
    await ui.type(text)
    await ui.press("enter", "escape")


def ready_task(root):
    night = NightScene(root)
    message = "Round a total's halves up\n\nint() cut 904.5 down to 904, so a basket came to a cent"
    scene = night.begin("vat-rounding", proposed_message=f"{message} less than its invoice.")
    for name, text in {"basket.py": BASKET, "tax.py": FILLER, "test_basket.py": TEST}.items():
        scene.project.write(name, text)
    checkpoints = Checkpoints.open(scene.root)
    scene.save(start_tree=checkpoints.snapshot().tree)
    scene.project.write("basket.py", ROUNDED)
    scene.project.write("tax.py", FILLER.replace("= 2 ", "= 20 ").replace("= 37 ", "= 370 "))
    scene.project.write("test_basket.py", f"{TEST}    assert total(15, 10) == 14\n")
    scene.project.write("uv.lock", FILLER)
    scene.stops("Round halves up.").finishes(
        tree=checkpoints.snapshot().tree, found=scenes.gather_evidence()
    )
    scene.save(generalize_note="invoice.py:31 also cuts with int().")
    night.prove("dedupe-rows")
    return night.root


async def test_comments_are_sent_back_and_another_fix_is_edited_by_hand(tmp_path, monkeypatch):
    night = Night(tmp_path / "shop")
    night.add("cart", f"{fix('cart')}; echo 'a = 1' > extra.py", "echo 'a = 2' > extra.py")
    night.add("tax")
    night.run()
    editor = night.write("../editor.sh", 'echo "# by hand at $1" >> "$2"\n')
    monkeypatch.setenv("EDITOR", f"sh {editor}")
    async with watching(night.root, size=(80, 24)) as ui:
        await burst(ui, ["enter"], "}}jjcMake it 2.", ["enter"], "CThanks [b].", ["enter"])
        await ui.sees("Review cart", "2 comments to send")
    async with watching(night.root, size=(80, 24)) as ui:
        await ui.press("enter")
        await ui.sees("Make it 2.", "Thanks [b].")
        await ui.press("S", "enter")
        await ui.sees("Review tax", '+value = "good"')
        await ui.press("}", "e")
        await ui.is_told("Press r to grade")
        await ui.press("r", "y")
        await ui.sees("+# by hand at +1", "Review tax · ✓ proven")
        await until(lambda: len(ui.main.board.ready_tasks) == 2 and not night.workers())
        await burst(ui, "mHand-made: ", ["ctrl+s"])
        await ui.sees("Commit Hand-made: Fix tax")
        await ui.press("L", "y")
        await ui.sees("Review cart", "+a = 2", "since your last review")
        await ui.press("d")
        await ui.sees("since the last review", "-a = 1")
        assert "cart.py" not in ui.text
        assert "to send" not in ui.text
        await ui.is_told("tax: Landed")
    assert "On extra.py:1:\n> +a = 1\nMake it 2." in night.prompts("cart")[-1]
    assert "On the whole change:\nThanks [b]." in night.prompts("cart")[-1]
    assert night.git("log", "-1", "--format=%s").strip() == "Hand-made: Fix tax"
    assert "by hand" in night.git("show", "HEAD:tax.py")


async def test_a_hook_loops_comments_are_edited_deleted_and_sent(tmp_path):
    scene = play(tmp_path, {"basket.py": ROUNDED}, doubts=())
    async with watching(scene.root, size=(80, 24)) as ui:
        await ui.press("R")
        await ui.sees("+    return round(")
        y = next(y for y, row in enumerate(rows(ui)) if "assert cents" in row)
        await ui.pilot.click("DiffView", (20, y))
        await burst(ui, "vjjjcWhx", ["backspace"], "y?", ["enter"], "CDrop me", ["enter"])
        await ui.sees("Lines 5-7: Why?", "Drop me")
        await burst(ui, "ffc", ["ctrl+j"], "Say.", ["enter"], "fxy")
        await ui.sees("1 comment to send", "┃ Say.")
        await ui.press("S", "enter")
        await ui.is_told("Sent to the agent: 1 comment.")
        await ui.sees("RUNNING")
        await burst(ui, "RCAnd this.", ["enter"], "Sy")
        await until(lambda: read_view(scene.store).loop.delivery.holds("steer"))
    view = read_view(scene.store)
    assert "On basket.py:5-7:\\n>      assert cents >= 0" in view.loop.delivery.model_dump_json()
    assert view.loop.active
    assert not read_comments(locate_comments(view))


async def test_a_read_only_review_reads_well_and_runs_git_off_the_ui_thread(tmp_path, monkeypatch):
    threads, start = [], subprocess.Popen.__init__

    def record(*arguments, **options):
        threads.append(threading.current_thread())
        start(*arguments, **options)

    async with watching(ready_task(tmp_path), size=(100, 40), read_only=True) as ui:
        await go_to(ui, "vat")
        monkeypatch.setattr(subprocess.Popen, "__init__", record)
        await ui.press("enter")
        await ui.sees("PROVEN", "Round a total's halves up", "invoice.py:31", "+    return round(")
        await ui.settles()
        numbered = re.findall(r"(?m)^┃[ ▸] *\d+ [-+ ]", ui.text)
        assert len(numbered) >= 20, ui.text
        assert style_of(ui, "round").bgcolor != style_of(ui, "+").bgcolor
        await ui.press("G")
        await ui.sees("40 generated lines")
        await ui.press("enter")
        await ui.sees("+RATE_0")
        await ui.press("g", "}", "enter")
        await ui.sees("A basket adds up")
        for key in "cCxSmerL":
            ui.app.toasts.clear()
            await ui.press(key)
            await ui.is_told("read-only")
        assert threads
        assert threading.main_thread() not in threads


async def test_renames_and_modes_read_right(tmp_path):
    scene = play(tmp_path, {"tax.py": None, "vat é.py": FILLER + "MORE = 1\n"}, doubts=())
    async with watching(scene.root, size=(100, 40)) as ui:
        await ui.press("R")
        await ui.sees("tax.py → vat é.py (renamed)", "41 +MORE = 1")
        assert "RATE_20" not in ui.text
        await ui.press("G", "enter")
        await ui.sees("RATE_20")
    (file,) = read_patch(b"diff --git a/x b/x\nold mode 100644\nnew mode 100755\n", ProofReport())
    assert file.title == "x (now executable)"


@pytest.mark.parametrize(
    ("lines", "place"),
    [
        ("+b\n+a", "x:2"),
        ("+a\n+b", "x:1"),
        ("+b\n+c", "x:1 (since changed)"),
        ("+b\n+a\n+a", "x:1 (since changed)"),
    ],
)
def test_a_comment_follows_its_line_or_is_marked(lines, place):
    (file,) = read_patch(f"diff --git a/x b/x\n@@ -0,0 +1 @@\n{lines}\n".encode(), ProofReport())
    comment = Comment(path="x", first=1, last=1, lines=("+a",), tree="before")
    assert locate_comment(comment, file, "now")[0].place == place


def test_stored_comments_open_and_keep_their_limits(tmp_path):
    path = tmp_path / "comments.json"
    path.write_bytes((FIXTURES / "comments-0.3/comments.json").read_bytes())
    assert "round(cents * share)\nUse Decimal.\nFloats" in format_comments(read_comments(path))
    with pytest.raises(UserError, match="20,000 characters"):
        save_comment(path, Comment(text="x" * 20_000))
    for _ in range(98):
        save_comment(path, Comment(text="\x1b[2JNo.", path="x", first=1, lines=("+" * 99,) * 5))
    assert len(format_comments(read_comments(path))) <= 20_000
    assert read_comments(path)[-1].text == "No."
    for _ in range(100):
        save_comment(path, Comment(text="No."))
    with pytest.raises(UserError, match="200 comments"):
        save_comment(path, Comment(text="One more."))
    path.write_text("{")
    with pytest.raises(UserError, match="damaged"):
        save_comment(path, Comment(text="Over it."))
    assert path.read_text() == "{"


@pytest.mark.parametrize(
    ("width", "height", "theme"), [(80, 24, "dark"), (100, 40, "dark"), (160, 44, "light")]
)
def test_whole_screen(looks_as_it_did, home, width, height, theme):
    async def comment(pilot):
        ui = Driver(pilot)
        await ui.settles()
        await go_to(ui, "vat")
        await burst(ui, ["enter"], ")jjjjjcround() takes halves to even. Use Decimal.", ["enter"])
        await ui.sees("1 comment to send")
        await ui.settles()

    save_theme(theme)
    app = Dashboard([ready_task(home.resolve() / "shop")], clock=scenes.NOW.timestamp)
    assert looks_as_it_did(app, terminal_size=(width, height), run_before=comment)


def test_the_code_comes_first_and_the_changelog_after_the_tests():
    paths = ["CHANGES.rst", "a.lock", "tests/test_a.py", "z.py"]
    patch = "".join(f"diff --git a/{path} b/{path}\n" for path in paths)
    files = read_patch(patch.encode(), ProofReport())
    assert [file.path for file in files] == ["z.py", "tests/test_a.py", "CHANGES.rst", "a.lock"]
