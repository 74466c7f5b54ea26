"""What reaches the screen by itself, and what stays put when it does."""

import os
import shutil

import pytest

from tests.cli.test_status import pass_loop
from tests.dashboard import scenes
from tests.dashboard.driving import until, watching
from tests.support import FIXTURES, Project
from wrought_tui.dashboard.model.feed import feed, file_changes
from wrought_tui.loop import events


@pytest.fixture
def no_file_events(monkeypatch):
    monkeypatch.setattr(file_changes.FolderWatcher, "watch", lambda *_: False)
    monkeypatch.setattr(feed, "CHECK_EVERY", 0.1)


async def test_file_events_alone_bring_a_loop_and_its_log(project, monkeypatch):
    monkeypatch.setattr(feed, "CHECK_EVERY", 3600)
    async with watching(project.root) as ui:
        await ui.sees("NO LOOP", "wrought-tui init")
        scene = scenes.verifying(project.root)
        await ui.sees("VERIFYING", "◐ running")
        await ui.press("2")
        scene.writes("run.log", "a later line\n")
        await ui.sees("a later line")


@pytest.mark.usefixtures("no_file_events")
async def test_without_file_events_the_state_and_a_truncated_log_still_show(tmp_path):
    scene = scenes.verifying(tmp_path)
    log = scene.writes("run.log", "".join(f"line {n}\n" for n in range(500)))
    async with watching(scene.root) as ui:
        await ui.press("2")
        await ui.sees("line 499", "following")
        log.write_text("begun again\n")
        await ui.sees("begun again")
        assert "line 499" not in ui.text
        scene.finishes()
        await ui.sees("PASSED")


async def test_claude_folder_deleted_and_made_again(tmp_path):
    scene = scenes.running(tmp_path)
    async with watching(scene.root) as ui:
        shutil.rmtree(scene.root / ".claude")
        await ui.sees("NO LOOP")
        again = scenes.Scene(tmp_path, loop_id="again", title="Second wind")
        await ui.sees("Waiting for an agent", "Second wind")
        again.then(events.Pause())
        await ui.sees("PAUSED")


@pytest.mark.usefixtures("no_file_events")
async def test_what_changes_with_no_write_to_the_state(tmp_path):
    scene = scenes.running(tmp_path)
    async with watching(scene.root) as ui:
        shutil.rmtree(scene.project.capsules)
        await ui.sees("Its capsule is gone")
        os.utime(scene.transcript, (0, 0))
        await ui.sees("STALE")
        scene.stops()
        await ui.sees("VERIFYING")
        scene.lock.release()
        await ui.sees("The verifier was interrupted")
        scene.project.git("symbolic-ref", "HEAD", "refs/heads/elsewhere")
        await ui.sees("elsewhere")


@pytest.mark.usefixtures("no_file_events")
async def test_a_damaged_or_missing_project_is_one_row_that_mends(tmp_path):
    broken = Project(tmp_path / "broken")
    broken.write(".claude/wrought-loop-state.json", "{")
    async with watching(broken.root, tmp_path / "gone") as ui:
        await ui.sees("UNREADABLE", "can't be used")
        assert len(ui.main.board.entries) == 2
        scenes.running(tmp_path / "gone")
        await ui.sees("gone F1")
        broken.state_file.unlink()
        await ui.sees("NO LOOP")


async def test_new_projects_and_worktrees_appear(project, tmp_path):
    project.commit()
    async with watching(project.root, everywhere=True) as ui:
        Project(tmp_path / "api").start("false", "--finding", "F7")
        await ui.sees("F7")
        project.git("worktree", "add", "-q", str(tmp_path / "side"))
        scenes.running(tmp_path / "side")
        await ui.sees("side F1")


async def test_updates_move_neither_selection_nor_focus(tmp_path):
    shop = scenes.running(tmp_path / "shop", minutes_ago=5)
    api = scenes.running(tmp_path / "api", finding_id="F3")
    async with watching(shop.root, api.root) as ui:
        await ui.press("enter", "k")
        shop.attempt("Third time.", scenes.ROUNDS)
        api.then(events.Pause())
        await ui.sees("Third time.", "1 other needs you")
        assert ui.main.board.entries[0].project == api.root
        assert (ui.main.selection.entry.project, ui.main.selection.item.label) == (shop.root, "1")
        assert ui.main.panes.focus_name == "Iterations"

        await ui.press("G")
        shop.attempt("Fourth time.", scenes.ROUNDS)
        await until(lambda: ui.main.selection.item.label == "4")


async def test_a_decision_comes_before_a_newer_loop_that_was_abandoned(tmp_path):
    shop, api = scenes.redline(tmp_path / "shop", minutes_ago=30), scenes.stale(tmp_path / "api")
    async with watching(api.root, shop.root) as ui:
        await ui.sees("2 need you")
        assert [entry.project for entry in ui.main.board.entries] == [shop.root, api.root]


async def test_the_selection_stays_with_a_project_whose_state_is_away(tmp_path):
    shop = scenes.running(tmp_path / "shop", minutes_ago=5)
    api = scenes.running(tmp_path / "api", finding_id="F3")
    async with watching(shop.root, api.root, everywhere=True) as ui:
        away = (shop.root / ".claude").rename(shop.root / "away")
        await ui.sees("▸○ shop F1", "Its files are gone", "api F3")
        away.rename(shop.root / ".claude")
        await ui.sees("▸● shop F1")
        assert "no loop" not in ui.text


async def test_an_ended_loop_says_that_another_is_running(project):
    project.start("false")
    project.cli("cancel")
    async with watching(project.root, size=(80, 24)) as ui:
        project.start("false")
        await ui.sees("CANCELLED", "1 other running", "esc Overview")
        assert "test-fix · test-fix" not in ui.text
        await ui.press("K")
        await ui.sees("RUNNING")


@pytest.mark.parametrize("damage", [os.mkdir, os.mkfifo, lambda path: path.write_bytes(b"\xff[")])
async def test_damaged_capsules_leave_every_tab_standing(tmp_path, damage):
    scene = scenes.passed(tmp_path)
    for path in [path for path in scene.project.capsules.rglob("*") if path.is_file()]:
        path.unlink()
        damage(path)
    async with watching(scene.root) as ui:
        for key in ("2", "3", "4", "5", "6", "v", "enter", "1", "y", "escape", "o", "escape"):
            await ui.press(key)
            await ui.settles()
        await ui.sees("✓ PROVEN")


async def test_a_log_that_is_being_read_is_not_swapped_for_the_next(tmp_path):
    scene = scenes.running(tmp_path)
    async with watching(scene.root, size=(80, 24)) as ui:
        await ui.press("2", "g")
        scene.attempt("Third time.", scenes.ROUNDS)
        await ui.sees("Third time.", "1 later")
        assert ui.main.selection.item.label == "2"
        await ui.press("f")
        await ui.sees("iteration 3 · following")


async def test_each_alert_rings_once_and_old_news_never(tmp_path):
    scene = scenes.paused(tmp_path / "shop")
    async with watching(scene.root) as ui:
        assert (ui.app.bells, ui.app.toasts) == (0, [])
        assert ui.app.title == "‖ shop F1 paused · wrought-tui"
        scene.then(events.Resume()).then(events.Cancel())
        await ui.is_told("Cancelled by the operator.")
        scene.save(closing_note="Afterwards.")
        await ui.sees("Afterwards.")
        assert (ui.app.bells, len(ui.app.toasts)) == (1, 1)
        assert "cancelled" in ui.app.title


@pytest.mark.parametrize("status", ["passed", "exhausted", "cancelled"])
async def test_wroughts_own_projects_open_and_stay_untouched(tmp_path, status):
    root = shutil.copytree(FIXTURES / "wrought" / status, tmp_path / "shop")
    before = sorted(root.rglob("*"))
    async with watching(root) as ui:
        await ui.sees(status.upper())
        await ui.press(*"23514")
        await until(lambda: ui.main.detail.grid.count)
    assert sorted(root.rglob("*")) == before


async def test_a_pass_stops_reading_as_proven_while_its_fix_is_changed(project):
    pass_loop(project)
    async with watching(project.root) as ui:
        await ui.sees("PROVEN")
        project.write("value", "bad")
        await ui.sees("CHANGED")
        await ui.sees("have changed since: value")
        project.write("value", "good")
        await ui.sees("PROVEN")
