"""Second tests and their writer, which the operator sees and the fixer doesn't."""

import json
import shutil

import pytest

from tests.dashboard import scenes
from tests.dashboard.driving import Driver, watching
from tests.dashboard.night_scene import NightScene
from tests.dashboard.test_using import HOSTILE
from wrought_tui.clients.registry import AGENT_VARIABLE
from wrought_tui.dashboard.app import Dashboard
from wrought_tui.dashboard.log.merged import MergedLog
from wrought_tui.dashboard.model.proofs import list_running_checks
from wrought_tui.engine import tasks as task_events
from wrought_tui.loop import events
from wrought_tui.loop.guards.proof import judge_proof
from wrought_tui.loop.guards.second_tests import add_second_tests, refuse_for
from wrought_tui.loop.proof import SecondTests
from wrought_tui.loop.results import TestResult
from wrought_tui.store import capsules
from wrought_tui.store.second_tests import SECOND_TESTS, Failure, write_failures
from wrought_tui.task.events import Discard
from wrought_tui.task.reasons import Saved
from wrought_tui.views.commit_message import describe_proof
from wrought_tui.views.pull_request import write_pull_request
from wrought_tui.views.report import write_report
from wrought_tui.views.tasks import read_task

HALF = Failure(
    name="test_more.py::test_even_half",
    reason="assert 218 == 219",
    path="test_more.py",
    line=7,
    source="def test_even_half():\n    assert tax([1150][0], 19) == 219",
)
REFUND = HALF.replace(name="test_refund", line=11, source="def test_refund():\n    assert refund()")


def says(path, second, text, kind="words"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(
            json.dumps({"at": f"2026-03-02T14:29:{second:02}Z", "kind": kind, "text": text}),
            file=file,
        )


class Examined:
    """A task whose pass has got as far as its second tests."""

    def __init__(self, root):
        night = NightScene(root)
        self.root, self.files = night.root, night.files("vat")
        self.scene = scene = night.begin("vat", working=True, launched=True).stops()
        self.fixer = scene.store.capsules(scene.loop) / capsules.AGENT_LOG
        self.writer = self.files.second_tests / capsules.AGENT_LOG
        says(self.fixer, 1, "tax() now rounds.")
        self.begin_check()
        says(self.writer, 1, "Write tests for the problem below.", "prompt")

    @property
    def view(self):
        return read_task(self.files).view

    def begin_check(self):
        loop = self.scene.loop
        self._run = judge_proof(loop, scenes.make_run(tree="fixed"), scenes.gather_evidence())
        self.scene.then(events.StepBegan(loop.activities, "second_tests", self._run.proof.checks))

    def finish(self, *failures, shows=False):
        run = add_second_tests(self._run, SecondTests(passed=3, failed=len(failures)))
        write_failures(self.files.second_tests, list(failures))
        if shows:
            run = refuse_for(run, TestResult(name=HALF.name, reason=HALF.reason), HALF.source)
        capsules.write_result(self.scene.writes(capsules.LOG, "6 passed\n").parent, run)
        self.scene.then(events.RunFinished(self.scene.loop.activities, run, run.tree))

    def file_away(self):
        shutil.copytree(self.fixer.parent, self.files.kept_capsules)
        self.files.second_tests.rename(self.files.kept_capsules / SECOND_TESTS)
        task_events.send(self.files, Discard(Saved(ref="")))


@pytest.fixture
def task(home):
    return Examined(home.resolve() / "shop")


@pytest.mark.parametrize("turns", ["f1 w1 w2 f3", "f1 f1 w1 f2 w2 w3 f4 w5", "w1 f2", "f1 w1 w1"])
def test_two_logs_are_one_in_the_order_of_time_as_they_grow(tmp_path, turns):
    paths = {"f": tmp_path / "fixer", "w": tmp_path / "writer"}
    paths["f"].touch()
    log, written = MergedLog(*paths.values()), []
    for number, (who, second) in enumerate(turns.split()):
        start = log.size
        says(paths[who], int(second), str(number))
        written.append(paths[who].read_bytes().splitlines(keepends=True)[-1])
        assert log.catch_up()
        assert (log.read(0, log.size), log.read(start, log.size)) == (
            b"".join(written),
            written[-1],
        )
        assert log.is_writers(start) == (who == "w")
    log.close()


def test_a_line_that_belongs_earlier_has_the_log_read_anew(task):
    log = MergedLog(task.fixer, task.writer)
    says(task.fixer, 1, "Late.")
    assert not log.catch_up()
    log.close()


async def test_the_writer_shows_live_between_the_fixers_turns_and_after_the_end(task):
    async with watching(task.root) as ui:
        await ui.press("enter", "7")
        await ui.sees("tax() now rounds.", "writer ┃ Write tests")
        says(task.writer, 2, "I will try an even half.")
        await ui.sees("writer I will try an even half.")
        task.finish(HALF)
        says(task.fixer, 3, "Halves now go up.")
        await ui.sees("Halves now go up.")
    task.file_away()
    async with watching(task.root) as ui:
        await ui.press("enter", "7")
        await ui.sees(*(order := ("now rounds", "writer I will try", "Halves now")))
        assert sorted(order, key=ui.text.index) == list(order)
        assert "writer Halves" not in ui.text
        await ui.press("6")
        await ui.sees("test_more.py:7")


async def test_their_log_opens_while_they_run_and_failures_are_only_text(task):
    async with watching(task.root) as ui:
        await ui.press("6", "v", "enter")
        await ui.sees("◐ Second tests", "have not run yet")
        (task.files.second_tests / capsules.LOG).write_text("output of the second tests\n")
        await ui.sees("output of the second tests")
        task.finish(Failure(name=HOSTILE, reason=HOSTILE, path=HOSTILE, source=f"kept {HOSTILE}"))
        await ui.press("6")
        await ui.sees("1 of 4 second tests fails", "kept ", "[/x][b]")
        assert not {"\x1b", "\x07", "\x9b"} & set(ui.text)
        await ui.press("v", "enter")
        await ui.sees("output of the second tests", "check: second tests")
        await ui.press("R")
        await ui.sees("Review ", "✗ Second test", "kept ", "[/x][b]")
        assert not {"\x1b", "\x07", "\x9b"} & set(ui.text)


async def test_an_earlier_run_keeps_the_failure_that_was_shown_and_gets_no_later_one(task):
    task.finish(HALF, shows=True)
    task.scene.stops()
    task.begin_check()
    task.finish(REFUND)
    async with watching(task.root) as ui:
        await ui.press("enter", "6")
        await ui.sees("assert refund()")
        await ui.press("left_square_bracket")
        await ui.sees("REFUSED", "tax([1150][0], 19)")
        assert "test_refund" not in ui.text


def test_they_are_to_come_only_for_a_loop_that_gets_them(task):
    task.scene.checks("repeat", scenes.gather_evidence())
    view = task.view
    turned_off = view.task.replace(spec=view.task.spec.replace(second_tests=False))
    others = (
        view._replace(task=None),
        view._replace(task=turned_off),
        view._replace(loop=view.loop.replace(verifier_command="sh check.sh")),
    )
    assert list_running_checks(view)[-1].label == "○ Second tests"
    assert [list_running_checks(other)[-1].title for other in others] == ["Scan"] * 3


def test_only_the_operators_report_names_them(task, monkeypatch):
    task.finish(HALF, REFUND)
    view = task.view
    assert "- `test_refund`: `assert 218 == 219`" in write_report(view)
    monkeypatch.setenv(AGENT_VARIABLE, str(task.files.folder))
    assert "test_refund" not in write_report(view)
    monkeypatch.delenv(AGENT_VARIABLE)
    assert "test_refund" not in write_pull_request(view) + describe_proof(view.loop)


@pytest.mark.parametrize(
    ("key", "size"), [("6", (80, 30)), ("7", (110, 20))], ids=["proof", "agent"]
)
def test_the_tabs_look_as_they_did(looks_as_it_did, task, key, size):
    says(task.writer, 2, "test_more.py tests other halves.")
    says(task.fixer, 9, "A second test fails.", "prompt")
    task.finish(HALF, REFUND)

    async def open_tab(pilot):
        ui = Driver(pilot)
        await ui.settles()
        await ui.press(key, "z")
        await ui.sees("test_more.py")

    app = Dashboard([task.root], clock=scenes.NOW.timestamp)
    assert looks_as_it_did(app, terminal_size=size, run_before=open_tab)


async def test_the_review_shows_a_failure_at_the_line_that_its_reason_names(task):
    task.scene.writes(capsules.DIFF, scenes.DIFF)
    task.finish(REFUND.replace(reason="basket.py:4: ValueError"))
    async with watching(task.root) as ui:
        await ui.press("R")
        await ui.sees(*(order := ("+    return round(", "test_refund fails", "assert refund()")))
        assert sorted(order, key=ui.text.index) == list(order)
