"""A task is ready only if it lands, and landing pays only for what has changed since."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.runner.night import check, fix
from tests.support import wait_for
from wrought_tui.dashboard.model.feed.tasks import TaskReader
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.views.overview import Group

PYTEST = "pytest -q -p no:cacheprovider"
ADD_WORD = 'echo "$(cat shared) $WROUGHT_TASK" > shared'


def add_counted(night, *names):
    for name in names:
        night.add(name, verifier=f"echo {name} >> {night.outside}/runs; {check(name)}")


def take_runs(night):
    runs = night.outside / "runs"
    names = runs.read_text().split()
    runs.write_text("")
    return names


def add_rivals(night, *names, **keys):
    """Each task changes the same line."""
    night.write("shared", "words:\n")
    for name in names:
        night.add(name, f"{ADD_WORD}; {fix(name)}", **keys)


def list_ready(night):
    return [name for name, task in night.tasks().items() if task["ready"]]


def wait_until(night, condition):
    wait_for(lambda: condition() and not night.workers(), "the rehearsal")


def move_head(night, name="later"):
    night.write(name, "")
    night.commit()


def test_landing_all_that_is_ready_runs_no_test_and_no_setup(night):
    add_counted(night, "a", "b", "c")
    night.defaults = {"setup": f"echo setup >> {night.outside}/runs"}
    head = night.git("rev-parse", "HEAD")
    assert "3 ready" in night.run()
    assert (list_ready(night), night.git("rev-parse", "HEAD")) == (["a", "b", "c"], head)
    take_runs(night)
    night.run()
    night.cli("land", "c", "a", "b")
    assert (take_runs(night), night.git("rev-parse", "HEAD~3")) == ([], head)


def test_with_head_moved_the_earlier_verifiers_run_once_at_the_end(night):
    add_counted(night, "a", "b", "c")
    night.run()
    move_head(night)
    take_runs(night)
    night.cli("land")
    assert take_runs(night) == ["a", "b", "c", "a", "b"]


def test_a_commit_of_the_users_ends_readiness_and_a_landing_does_not(night):
    add_counted(night, "a", "b", "c")
    night.run()
    night.cli("land", "b")
    assert list_ready(night) == ["a", "c"]
    night.write("a.py", 'value = "mine"\n')
    night.commit()
    assert list_ready(night) == []
    assert "HEAD has moved since its rehearsal" in night.cli("status")
    night.cli("land", "a", code=1)
    night.run(code=1)
    assert list_ready(night) == ["c"]


def test_a_commit_during_the_rehearsal_has_it_repeated(night):
    commit = (
        f"mkdir {night.outside}/once && cd {night.root} && echo 1 > a.py && git commit -am Mine"
    )
    night.add("a", verifier=f"case $PWD in */.landing) ({commit});; esac; {check('a')}")
    night.run()
    assert "conflicts" in night.prompts("a")[-1]
    night.cli("land")


def test_the_dashboard_asks_git_only_when_head_has_moved(night, monkeypatch):
    night.add("a")
    night.run()
    reader = TaskReader(night.root)
    for _ in range(2):
        reader.refresh()
    with monkeypatch.context() as patch:
        patch.delattr(subprocess, "Popen")
        assert (reader.refresh(), reader.entries[0].row.group) == (False, Group.READY)
    move_head(night)
    assert (reader.refresh(), reader.entries[0].row.group) == (True, Group.PASSED)
    night.git("checkout", "-q", "-b", "other", "HEAD~1")
    assert (reader.refresh(), reader.entries[0].row.group) == (True, Group.READY)
    move_head(night)
    night.git("pack-refs", "--all")
    assert (reader.refresh(), reader.entries[0].row.group) == (True, Group.PASSED)


def test_rivals_are_redone_one_upon_the_other_and_all_land(night):
    add_rivals(night, "a", "b", "c")
    night.run()
    assert [len(night.prompts(name)) for name in "abc"] == [1, 2, 2]
    assert "conflicts with a in shared" in night.prompts("b")[1]
    assert night.task("b")["loop"]["max_iterations"] == 4  # What was left of five.
    assert "redone upon a, which must land first" in night.cli("land", "b", code=1)
    assert not night.task("b")["needs_you"]
    night.cli("land")
    assert (night.root / "shared").read_text() == "words: a b c\n"
    assert night.git("diff", "--name-only", "HEAD~1").split() == ["c.py", "shared"]


def test_a_task_goes_back_once_with_its_change_in_place_and_then_needs_you(night):
    night.add("a", verifier=f"{check('a')}; ! test -e clash.py")
    night.add("b", f"touch clash.py; {fix('b')}", "cat b.py clash.py > $OUT/seen")
    night.add("c")
    assert "It breaks a" in night.run(code=1)
    assert (night.outside / "seen").read_text() == 'value = "good"\n'
    assert (len(night.prompts("b")), list_ready(night)) == (2, ["a", "c"])
    night.cli("land")
    assert [task["state"] for task in night.tasks().values()] == ["landed", "blocked", "landed"]

    night.script("b", "true", "true", f"rm -f clash.py; {fix('b')}")
    night.cli("extend", 1, "--loop", "b")
    wait_until(night, lambda: night.task("b")["ready"])


def test_a_task_with_no_budget_left_is_not_sent_back(night):
    add_rivals(night, "a", "b", max_iterations=1)
    night.run(code=1)
    assert (len(night.prompts("b")), night.task("b")["needs_you"]) == (1, True)


def test_a_redo_may_not_change_an_earlier_tasks_test(night):
    test = "def test_a():\\n    assert {}\\n"
    add_rivals(night, "a", "b")
    night.script("a", f"printf '{test.format('1 + 1 == 2')}' > test_a.py; {ADD_WORD}; {fix('a')}")
    weaken = f"printf '{test.format(True)}' > test_a.py"
    night.script("b", f"{ADD_WORD}; {fix('b')}", f"{weaken}; {fix('b')}")
    assert "an earlier task's tests: test_a.py" in night.run(code=1)
    night.cli("land", "b", code=1)
    assert night.task("b")["needs_you"]


def test_a_redo_never_carries_in_a_discarded_change(night):
    night.add("a", verifier=f"{check('a')}; ! test -e clash.py")
    night.add("b", f"touch clash.py; {fix('b')}", "rm clash.py")
    night.run()
    record = next(Path.home().rglob("b/task.json"))
    night.cli("land", "--discard", "a")
    head = night.git("rev-parse", "HEAD").strip()
    wait_until(
        night, lambda: (json.loads(record.read_text())["rehearsal"] or {}).get("parent") == head
    )
    night.cli("land")
    assert night.git("diff", "--name-only", head).split() == ["b.py"]


def test_an_accepted_pass_is_rehearsed(night):
    night.add("vat", verifier="true")
    night.run(code=1)
    night.cli("accept", "--loop", "vat")
    wait_until(night, lambda: night.task("vat")["ready"])


@pytest.mark.parametrize(("head_breaks_it", "state"), [(False, "blocked"), (True, "landed")])
def test_a_task_that_landed_meanwhile_is_guarded_unless_head_fails_it(night, head_breaks_it, state):
    night.add("a", verifier=f"{check('a')}; ! ls clash*")
    night.add("b", f"touch clash.py; {fix('b')}", max_iterations=1)
    night.run(code=1)
    night.cli("land", "a")
    night.git("commit", "-q", "--amend", "--no-edit", "--date=2020-01-01")  # As a rebase would.
    move_head(night, "clash" if head_breaks_it else "later")
    night.cli("land", "b", code=int(not head_breaks_it))
    assert night.task("b")["state"] == state


def test_a_blocked_task_is_simply_tried_again(night):
    night.add("vat", verifier=f"test ! -e {night.outside}/down && {check('vat')}")
    night.run()
    move_head(night)
    outage = night.write("../down", "")
    assert "wrought-tui land vat" in night.cli("land", code=1)
    outage.unlink()
    assert "since they need you" in night.cli("land")
    night.cli("land", "vat")


def test_only_what_fails_on_the_commit_before_is_a_known_failure(night):
    tests = (f"def test_{n}():\n    assert 'good' in open('{n}.py').read()\n" for n in "axy")
    night.write("test_all.py", "".join(tests))
    night.write("x.py", "")
    night.write("y.py", "")
    night.add("a", f"echo good > x.py; {fix('a')}")
    wrap = "def pytest_runtest_call(item): assert item.name != 'test_x'"
    night.add("b", f'echo "{wrap}" > conftest.py; {fix("b")}', max_iterations=1)
    night.defaults = {"regression": PYTEST}
    night.run(code=1)
    assert list_ready(night) == ["a"]
    assert night.task("b")["reason"].endswith("failed (exit 1): test_all.py::test_x.")


def test_a_flaky_test_blocks_no_landing(night):
    storm = f"{night.outside}/storm"
    night.write("test_sky.py", f"import os\ndef test_sky():\n    assert os.system('rm {storm}')\n")
    night.add("vat", regression=PYTEST)
    night.run()
    move_head(night)
    night.write("../storm", "")
    night.cli("land")
    assert not (night.outside / "storm").exists()


def test_the_overview_shows_a_rehearsal_and_a_killed_one_goes_on(night):
    hang = f"case $PWD in */.landing) ! test -e {night.outside}/hang || sleep 600;; esac"
    night.add("a", verifier=f"{hang}; {check('a')}")
    night.add("b")
    flag, run = night.write("../hang", ""), night.spawn_run()
    wait_for(lambda: "Rehearsal: running its tests" in night.cli("status"), "the rehearsal")
    assert "waiting its turn" in night.task("b")["reason"]
    run.kill()
    run.communicate()
    wait_for(lambda: "cut off" in night.task("b")["reason"], "the rehearsal's end")
    flag.unlink()
    night.run()
    assert (list_ready(night), len(night.prompts("a"))) == (["a", "b"], 1)


def test_a_landed_verifier_gets_its_own_setup(night):
    night.write(".gitignore", "made\n")
    verifier = f"test -e made && {check('z')} && ! test -e clash.py"
    night.add("z", verifier=f"{check('z')}; {verifier}", setup="touch made")
    night.add("a", f"touch clash.py; {fix('a')}", max_iterations=1)
    night.run(code=1)
    night.cli("land", "z")
    assert "It breaks z" in night.cli("land", "a", code=1)


def test_a_task_is_tried_again_when_its_rival_leaves_the_line(night):
    night.add("first", verifier=f"{check('first')}; ! test -e clash.py")
    add_rivals(night, "a", "b", max_iterations=1)
    night.script("a", f"touch clash.py; {ADD_WORD}; {fix('a')}")
    night.run(code=1)
    assert list_ready(night) == ["first", "b"]


def test_a_discard_frees_what_it_blocked_and_launches_no_agent(night):
    add_rivals(night, "a", "b", "c", max_iterations=1)
    night.run(code=1)
    night.cli("land", "--discard", "a")
    wait_until(night, lambda: "conflicts with b" in night.task("c")["reason"])
    assert (list_ready(night), [len(night.prompts(name)) for name in "bc"]) == (["b"], [1, 1])


def test_an_interrupt_after_the_fast_forward_is_not_called_a_failure(night):
    night.add(
        "a",
        teardown=f"! test -e {night.outside}/slow || {{ touch {night.outside}/in; sleep 600; }}",
    )
    night.add("b")
    night.run()
    # As after a killed worker, its teardown is still owed.
    TaskFiles.named(night.root, "a").update(is_set_up=True)
    slow, land = night.write("../slow", ""), night.spawn_cli("land")
    wait_for((night.outside / "in").exists)
    land.terminate()
    assert "not landed" not in land.communicate()[0]
    slow.unlink()
    assert "Your branch has its commit" in night.cli("land", "--discard", "b", code=1)
    head = night.git("rev-parse", "HEAD")
    night.cli("land")
    assert (night.git("rev-parse", "HEAD"), night.task("b")["state"]) == (head, "landed")


def test_one_command_that_goes_by_the_tasks_name_guards_each_task(night):
    verifier = "grep -q good $WROUGHT_TASK.py && ! test -e not-$WROUGHT_TASK"
    night.add("a", verifier=verifier)
    night.add("b", f"touch not-a; {fix('b')}", verifier=verifier, max_iterations=1)
    assert "It breaks a" in night.run(code=1)
