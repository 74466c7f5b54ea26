"""What the overview shows of a night, and how it follows one."""

import shutil

from tests.dashboard import scenes
from tests.dashboard.driving import until, watching
from tests.dashboard.night_scene import NightScene, morning
from tests.dashboard.test_using import HOSTILE
from wrought_tui.loop import events
from wrought_tui.store import caches
from wrought_tui.store.tasks import find_land_lock
from wrought_tui.system.locks import take_lock
from wrought_tui.task.reasons import Busy, Conflict, Fault, Obstacle
from wrought_tui.task.spec import Issue

SMALL = (80, 24)


async def test_ten_tasks_fit_with_whole_names_and_the_latest_action(tmp_path):
    night = morning(tmp_path / "shop")
    async with watching(night.root, size=SMALL) as ui:
        await ui.sees("3 need you", "3 ready", "2 working", "$14.20 of $40", "ends 07:00")
        await ui.sees("tz-offset-in-the-weekly-report ", "1 discarded", "editing search/")
        assert "old-prices" not in ui.text
        night.calls("slow-search", "Bash", "pytest -x")
        await ui.press(".")
        await ui.sees("running pytest -x", "old-prices")


async def test_an_issues_task_shows_as_much_of_its_title_as_fits(tmp_path):
    night = morning(tmp_path / "shop")
    files, issue = night.files("pdf-margins"), Issue(given="3", title="[b]Too wide on A4 paper")
    files.update(spec=files.read().spec.replace(issue=issue))
    async with watching(night.root, size=SMALL) as ui:
        await ui.sees("pdf-margins [b]Too wi…")


async def test_a_ready_task_shows_its_commits_subject_and_its_review_the_issue(tmp_path):
    night = NightScene(tmp_path / "shop")
    for name in ("vat", "csv"):
        night.prove(name, proposed_message=f"Mend the {name}\n\nIt was low.")
    issue = Issue(given="3", reference="#3", title="A cent off", body="On refunds.")
    night.files("vat").change(lambda task: task.replace(spec=task.spec.replace(issue=issue)))
    async with watching(night.root, size=(140, 30)) as ui:
        await ui.sees("· Mend the vat ", "· Mend the csv ")
        await ui.press("enter")
        await ui.sees("Issue #3 A cent off", "On refunds.")


async def test_the_selection_follows_its_task_and_only_a_need_rings(tmp_path):
    night = NightScene(tmp_path / "shop")
    first, second = (night.begin(name, working=True) for name in ("first", "second"))
    async with watching(night.root, size=SMALL) as ui:
        await ui.sees("none needs you", "▸● first")
        first.attempt("Mended.", found=scenes.gather_evidence())
        await ui.sees("▸✓ first")
        assert (ui.app.bells, ui.app.toasts) == (0, [])
        second.then(events.Pause())
        await ui.sees("1 needs you", " ‖ second", "▸✓ first")
        assert ui.app.bells == 1
        await ui.press("1")
        await ui.sees("shop · first", "1 other needs you")
        await ui.press("escape")
        await ui.sees("▸✓ first")


async def test_a_dead_worker_a_dead_run_and_a_broken_record_each_need_you(tmp_path):
    night = morning(tmp_path / "shop")
    async with watching(night.root) as ui:
        night.release("slow-search")
        await ui.sees("4 need you", "Its worker is gone")
        night.release("run")
        await ui.sees("5 need you", "Its run has ended")
        record = night.files("dedupe-rows").path
        whole = record.read_text()
        await ui.press(*"jjjjj")
        record.write_text("{")
        await ui.sees("6 need you", "▸! dedupe-rows")
        await ui.is_told("shop dedupe-rows: unreadable")
        record.write_text(whole)
        await ui.sees("5 need you", "▸✓ dedupe-rows")
        record.unlink()
        night.queue("newcomer", state="discarded")
        await ui.sees("2 discarded", "▸○ dedupe-rows")
        shutil.rmtree(night.files("null-address").worktree)
        await ui.sees("Its worktree is lost")


async def test_tasks_and_hook_loops_of_all_projects_are_listed_once(tmp_path):
    night = NightScene(tmp_path / "shop")
    worktree = night.prove("dedupe-rows").root
    unnamed = {"preset_name": "test-fix", "finding_id": "test-fix", "title": ""}
    api = scenes.running(tmp_path / "api", branch="fix/retries", **unnamed)
    for root in (night.root, worktree, api.root):
        caches.remember_project(root)
    async with watching(worktree, everywhere=True) as ui:
        await ui.sees("2 projects", "1 task, 1 loop", "shop dedupe-rows", "api fix/retries")
        assert len(ui.main.board.entries) == 2


async def test_tasks_that_arrive_in_an_empty_project_open_the_overview(tmp_path):
    night = NightScene(tmp_path / "shop")
    async with watching(night.root) as ui:
        await ui.sees("NO LOOP")
        night.queue("first")
        night.queue("second", reason=Fault(message=HOSTILE))
        await ui.sees("QUEUED", "▸○ ", "[/x][b]")
        assert not {"\x1b", "\x07", "\x9b"} & set(ui.text)


async def test_a_dismissed_loop_needs_you_again_if_it_fails_again(tmp_path):
    scene = scenes.exhausted(tmp_path)
    async with watching(scene.root) as ui:
        await ui.press("x")
        await until(lambda: not ui.main.selection.entry.needs_operator)
        await ui.press("x")
        await ui.is_told("already dismissed")
    assert '"needs_you": false' in scene.project.cli("status", "--json")
    scene.loop = scene.loop.replace(dismissed=True)
    scene.then(events.Extend(1)).then(events.DeliverMessages(scene.session, "wake"))
    scene.attempt("Once more.", scenes.ROUNDS)
    assert '"needs_you": true' in scene.project.cli("status", "--json")


async def test_a_rewound_pass_is_not_shown_as_proven_or_ready(tmp_path):
    night = NightScene(tmp_path / "shop")
    night.prove("first").then(events.Rewound("the start", "tree"))
    night.queue("second")
    async with watching(night.root) as ui:
        await ui.sees("1 rewound")
        await ui.press("*")
        await ui.is_told("No task is ready")


async def test_a_read_only_overview_lands_and_discards_nothing(tmp_path):
    async with watching(morning(tmp_path / "shop").root, read_only=True) as ui:
        await ui.press("j", "j", "j", "L", "*", "X")
        assert len(ui.app.toasts) == 3
        assert all("read-only" in toast for toast in ui.app.toasts)
        assert "Land" not in ui.text.splitlines()[-1]


async def test_a_dialog_lands_no_later_loop_and_a_dead_landing_says_so(tmp_path):
    night = NightScene(tmp_path / "shop")
    night.prove("first", state="landing", reason=Busy(step="merge"))
    night.queue("second")
    async with watching(night.root) as ui:
        await ui.sees("Its landing was cut off")
        await ui.press("L")
        night.files("first").update(loop_id="5eed0002")
        await ui.sees("no longer the project's current loop")
        await ui.press("y")
        await ui.sees("first has had a new loop since")


async def test_with_no_match_the_keys_stay_with_the_list(tmp_path):
    async with watching(morning(tmp_path / "shop").root) as ui:
        await ui.press("enter", "escape", "/")
        await ui.type("zzz")
        await ui.press("enter", "2", "z", "escape", "j")
        await ui.sees("▸? csv-export")


async def test_a_pass_that_was_sent_back_has_no_tick_and_a_refusal_names_the_keys(tmp_path):
    night = NightScene(tmp_path / "shop")
    doubted = scenes.gather_evidence(without_fix=scenes.make_run())
    scene = night.begin("first").attempt("Once.", found=doubted)
    scene.then(events.Extend(1)).attempt("Twice.", found=doubted)
    night.queue("second")
    async with watching(night.root) as ui:
        await ui.sees(" ?? ")
        await ui.press("p")
        await ui.is_told("Next: A accept, + send back.")


async def test_a_pass_says_why_it_is_not_ready_and_can_still_be_landed(tmp_path):
    night = NightScene(tmp_path / "shop")
    night.prove("clash", ready=False, state="rejected", reason=Conflict(paths=("tax.py",)))
    night.prove("fresh", ready=False)
    night.prove("first", ready=False, state="rehearsing", reason=Busy(step="tests"))
    night.prove("next", ready=False, state="rehearsing", reason=Busy(step="turn"))
    night.prove("dirty", ready=False, reason=Obstacle(message="You have edited tax.py."))
    night.locks["line"] = take_lock(find_land_lock(night.files("next").folder.parent))
    async with watching(night.root, size=(140, 28)) as ui:
        await ui.sees("4 not yet ready", "rehearsing", "waiting its turn", "not rehearsed")
        await ui.sees("conflicts with HEAD in tax.py", "Not ready. You have edited", "L land again")
        for name in ("clash", "fresh"):
            await ui.press("L")
            await ui.sees(f"Land {name} on")
            await ui.press("escape")
            await ui.closes_dialogs()
            await ui.press("j")


async def test_the_iterations_take_only_the_lines_that_they_need(tmp_path):
    async with watching(morning(tmp_path / "shop").root, size=(140, 40)) as ui:
        await ui.press("J", "1")
        for _ in range(3):
            table = ui.main.iterations
            await until(lambda table=table: table.size.height == table.count + 1)
            await ui.press("J")
