"""Real nights, cleared from the overview by keys alone."""

import re
import subprocess
import threading

from tests.dashboard.driving import until, watching
from tests.dashboard.test_controls import escalate_with
from tests.dashboard.test_reviewing import burst, go_to
from tests.runner.night import Night, fix
from tests.support import Project, wait_for
from wrought_tui.demo.night.stage import stage_night

SMALL = (80, 24)


async def select(ui, name):
    """Use the filter, since rows change places while the agents work."""
    await ui.press("/")
    await ui.type(name)
    await ui.press("enter", "escape")
    await ui.sees(f"╭─ {name} ")


async def answer(ui, *keys):
    await ui.press(*keys)
    await ui.closes_dialogs()


async def review(ui, name):
    await select(ui, name)
    await ui.press("enter")
    await ui.sees(f"Review {name}", "@@")


async def leave(ui, name):
    """A decision opens the next task that needs a look."""
    await until(lambda: f"Review {name}" not in ui.text)
    await ui.press("escape")
    await ui.sees("6 tasks")


def list_changed_lines(ui):
    return [line.rstrip() for line in re.findall(r"(?m)^┃[ ▸] *\d+ ([-+][^┃]*)", ui.text)]


async def test_the_demos_morning_is_cleared_down_to_landed_commits(tmp_path, monkeypatch):
    editor = tmp_path / "editor.sh"
    editor.write_text('sed "${1#+}s/$/  # The last wins./" "$2" > "$0.new" && cat "$0.new" > "$2"')
    monkeypatch.setenv("EDITOR", f"sh {editor}")
    by_hand = "latest[order] = status  # The last wins."
    with stage_night(pace=0, until_morning=True) as root:
        async with watching(root, size=SMALL, suggested_model="scripted") as ui:
            await ui.sees("6 tasks", "3 need you", "3 ready")
            await review(ui, "vat-rounding")
            for line, remark in (("+ 50", "Why 50?"), ("tax(50, 5)", "That is 2.5 cents.")):
                await go_to(ui, line)
                await burst(ui, f"c{remark}", ["enter"])
                await ui.sees(f"you ┃ {remark}")
            await answer(ui, "S", "enter")
            await ui.is_told("Sent to the agent: 2 comments.")
            await leave(ui, "vat-rounding")

            await review(ui, "dedupe-rows")
            await go_to(ui, "latest[order]")
            await ui.press("e")
            await ui.is_told("Press r to grade")
            await answer(ui, "r", "y")
            await ui.sees(by_hand, "Review dedupe-rows · ✓ proven")
            await ui.press("escape")

            await select(ui, "login-500")
            await ui.press("+")
            await ui.type("Catch only what can happen.")
            await answer(ui, "enter")
            await select(ui, "tz-offset")
            await answer(ui, "a", "1", "2", "3", "a")
            await select(ui, "slow-search")
            await ui.press("p")
            await ui.sees("none needs you", "6 ready")

            await review(ui, "vat-rounding")
            await ui.sees("-    return int(cents")
            await ui.press("d")
            await ui.sees("since the last review", "# Review: That is")
            await ui.settles()
            assert list_changed_lines(ui) == [
                "+    # Review: Why 50?",
                "+        # Review: That is 2.5 cents.",
            ]
            await answer(ui, "L", "y")
            await ui.is_told("vat-rounding: Landed on main")
            await ui.sees("Review dedupe-rows", by_hand)
            await answer(ui, "L", "y")
            await ui.is_told("dedupe-rows: Landed on main")
            await leave(ui, "dedupe-rows")

            await ui.sees("2 landed", "4 ready")
            await answer(ui, "*", "y")
            await ui.is_told("All 4 tasks have landed.")
            await ui.sees("FINISHED", "↓ vat-rounding")
        shop = Project(root, git=False)
        assert "# Review: Why 50?\n    return (cents" in shop.git("show", "HEAD:invoice.py")
        assert "cents.\n        self.assertEqual(tax(50" in shop.git("show", "HEAD:test_invoice.py")
        assert by_hand in shop.git("show", "HEAD:orders.py")
        assert shop.git("rev-list", "--count", "HEAD").strip() == "7"
        assert shop.git("status", "--porcelain") == shop.git("branch", "--list", "wrought/*") == ""


async def test_a_conflict_is_redone_and_another_task_is_discarded(tmp_path):
    night = Night(tmp_path / "shop")
    night.add("cart", f"{fix('cart')}; echo cart > README", fix("cart"))
    night.add("tax")
    night.run()
    night.write("README", "Mine.\n")
    night.commit()
    async with watching(night.root, size=SMALL) as ui:
        await answer(ui, "L", "y")
        await ui.is_told("cart: Not landed. It conflicts with HEAD in README.")
        await ui.sees("▸■ cart", "+ have it redone")
        await answer(ui, "+", "enter")
        await ui.sees("▸✓ cart", "2 ready")
        await select(ui, "tax")
        await answer(ui, "X", "y")
        await ui.sees("▸⊘ tax", "git branch tax")
    assert [task["state"] for task in night.tasks().values()] == ["resting", "discarded"]


async def test_a_landing_shows_its_step_and_outlives_the_dashboard(tmp_path):
    night = Night(tmp_path / "shop")
    gate = night.outside / "gate"
    night.add("cart", regression=f"while [ -e {gate} ]; do sleep 0.05; done")
    night.add("tax")
    night.run()
    night.write("README", "HEAD has moved, so the rehearsal's tests run again.\n")
    night.commit()
    gate.touch()
    async with watching(night.root, size=SMALL) as ui:
        await answer(ui, "L", "y")
        await ui.sees("▸◐ cart", "Landing: running its tests")
        await ui.press("X")
        await ui.is_told("It is being landed")
        await select(ui, "tax")
        await answer(ui, "X", "y")
        await ui.is_told("tax: Discarded.")
    gate.unlink()
    wait_for(lambda: night.task("cart")["state"] == "landed", "the landing")
    assert "good" in night.git("show", "HEAD:cart.py")
    assert night.task("tax")["state"] == "discarded"


async def test_a_task_with_no_loop_can_be_resumed_or_cancelled(tmp_path):
    night = Night(tmp_path / "shop")
    ready = night.outside / "ready"
    night.add("cart", setup=f"test -e {ready}")
    night.add("tax", setup="false")
    night.run(code=1)
    ready.touch()
    async with watching(night.root, size=SMALL) as ui:
        await ui.sees("2 need you", "▸■ cart", "p resume")
        await ui.press("p")
        await ui.sees("▸✓ cart")
        await answer(ui, "g", "c", "y")
        await ui.sees("none needs you", "▸⊘ tax")
    await until(lambda: not night.workers())


async def test_a_prompt_task_is_approved_at_the_redline(tmp_path):
    night = Night(tmp_path / "shop")
    script = f'if grep -q "Say good" "$turns/$n"; then {fix("cart")}; else echo "#" >> cart.py; fi'
    night.add("cart", script, prompt="The total is off.", max_iterations=2)
    night.run(code=1)
    escalate_with("grep -q 'The total is off' && echo Say good.")
    async with watching(night.root, size=SMALL, suggested_model="strong") as ui:
        await ui.sees("REDLINE", "a review and approve")
        await answer(ui, "a", "1", "2", "3", "a")
        await ui.sees("PROVEN", "L land", "5 Redline")
    assert night.rested("cart", "passed")["loop"]["redline"] == "candidate"


async def test_an_edited_task_is_not_ready_until_the_edit_is_undone_or_proven(tmp_path):
    night = Night(tmp_path / "shop")
    night.add("cart", setup="date > made-by-setup")
    night.add("tax")
    night.run()
    worktree = night.worktree("cart")
    worktree.write(".env", "NO_CHECKPOINT=holds this\n")
    worktree.write("made-by-setup", "Again.\n")
    async with watching(night.root, size=SMALL) as ui:
        for name, text in (("cart.py", 'value = "bad"\n'), ("README", "Mine.\n")):
            await ui.sees("2 ready")
            before = (worktree.root / name).read_text()
            worktree.write(name, text)
            await ui.sees("≠ cart", "1 ready", f"changed since: {name}.")
            worktree.write(name, before)
        await ui.sees("2 ready")
        worktree.write("new.py", "")
        await ui.sees("▸≠ cart", "changed since: new.py.")
        assert [task.name for task in ui.main.board.ready_tasks] == ["tax"]
        assert not night.task("cart")["ready"]
        await ui.press("L")
        await ui.is_told("changed since: new.py")
        assert "wrought-tui rerun --loop cart" in night.cli("status")
        night.cli("rerun", "--loop", "cart")
        await ui.sees("▸✓ cart", "2 ready")
    await until(lambda: not night.workers())


async def test_git_never_runs_on_the_ui_thread(tmp_path, monkeypatch):
    night = Night(tmp_path / "shop")
    night.add("cart")
    night.add("tax")
    night.run()
    night.git("switch", "-c", "release")
    threads, start = set(), subprocess.Popen.__init__

    def note_thread(self, command, **options):
        threads.add((threading.current_thread(), " ".join(map(str, command))))
        start(self, command, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", note_thread)
    async with watching(night.root) as ui:
        await ui.sees("cart.py")
        for key, text in (("L", "Land cart on release?"), ("*", "On release in shop")):
            await ui.press(key)
            await ui.sees(text)
            await answer(ui, "n")
        await ui.press("J", *"12467")
        for key in "Xyv?":
            await ui.press(key)
            await answer(ui, "escape")
        await ui.settles()
    assert threads
    assert [command for thread, command in threads if thread is threading.main_thread()] == []
