"""Tests that are written without sight of a fix catch a narrow one, and stay out of its sight."""

from pathlib import Path

import pytest

from tests.support import FIXTURES, wait_for
from wrought_tui import sandbox
from wrought_tui.evidence.change.second_tests import choose_path
from wrought_tui.store.second_tests import read_failures
from wrought_tui.store.tasks import TaskFiles

NARROW = "echo 'def total(n): return n * 10 if n < 3 else n' > price.py"
RIGHT = "echo 'def total(n): return n * 10' > price.py"
SECOND = """\
import price


def test_seven():
    assert price.total(7) == 70


def test_secret_nine():
    assert price.total(9) == 90


def test_zero():
    assert price.total(0) == 0
"""
LOOK = "grep -rlI secret_nine . > $OUT/seen; find . -name '*second*' >> $OUT/seen"


def add_price(night, *scripts, tests=SECOND, writer="", path="test_second.py", **keys):
    night.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
    night.write("price.py", "def total(n):\n    return n\n")
    night.write(
        "test_price.py", "import price\n\n\ndef test_two():\n    assert price.total(2) == 20\n"
    )
    night.add("vat", *scripts, verifier="pytest -q test_price.py", **keys)
    source = night.write("../second.txt", tests)
    night.script("vat.tests", f"{writer}\ncp {source} {path}")


def read_counts(night):
    return tuple(night.task("vat")["loop"]["second_tests"].values())


def kill_when_there(night):
    run = night.spawn_run()
    wait_for((night.outside / "there").exists)
    run.kill()
    run.communicate()
    found = night.workers()
    for worker in [process for process in found if process.parent() not in found]:
        worker.kill()
    wait_for(lambda: not night.workers())
    night.write("../go", "")


def test_a_narrow_fix_is_shown_one_failure_and_is_mended(night):
    look = "cat price.py > $OUT/writers; git log --all -p >> $OUT/writers; echo x >> test_price.py"
    look += "; grep -r n $TMPDIR >> $OUT/writers"
    add_price(night, f"{NARROW}; cp price.py $TMPDIR", f"{LOOK}; {RIGHT}", writer=look)
    assert "3 second tests" in night.run()
    assert "n * 10" not in (night.outside / "writers").read_text()
    assert (night.outside / "seen").read_text() == ""
    feedback = night.prompts("vat")[1]
    shown = [name for name in ("test_seven", "test_secret_nine", "test_zero") if name in feedback]
    assert (len(shown), "assert price.total(" in feedback) == (1, True)
    assert (len(night.prompts("vat.tests")), read_counts(night)) == (1, (3, 0, 2, 0))

    night.cli("land")
    assert night.git("diff", "--name-only", "HEAD~1") == "price.py\n"
    assert "3 second tests pass, and 2 failed before" in night.git("log", "-1")
    assert "3 second tests pass" in night.cli("report", "--loop", "vat")
    [kept] = Path.home().rglob("test_second.py")
    assert kept.parts[-4:-1] == ("capsules", "second-tests", "files")


@pytest.mark.parametrize(
    ("scripts", "budget", "turns"),
    [([NARROW], 5, 2), ([NARROW], 1, 1), ([f"{NARROW}; echo 'NEEDS OPERATOR: why'"], 5, 1)],
)
def test_a_failure_that_stays_is_a_doubt_and_no_refusal(night, scripts, budget, turns):
    add_price(night, *scripts, max_iterations=budget)
    night.run(code=1)
    loop = night.task("vat")["loop"]
    assert (loop["doubts"], len(night.prompts("vat"))) == (["2 of 3 second tests fail."], turns)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"writer": "cp $OUT/second.txt test_second.py; exit 1"}, "their writer crashed"),
        ({"path": "conftest.py"}, "none were written"),
        ({"writer": "ln -s $OUT/second.txt test_link.py; exit"}, "none were written"),
        ({"tests": f"import gone\n{SECOND}"}, "3 set aside"),
    ],
)
def test_the_pass_stands_with_no_second_tests(night, keys, words):
    add_price(night, NARROW, **keys)
    assert "no second tests" in night.run()
    assert words in night.cli("report", "--loop", "vat")


def test_a_flaky_one_is_set_aside_and_what_they_write_is_cleared_away(night):
    coin = f"(f := open('{night.outside}/coin', 'a')).write('x') and f.tell() > 1"
    tests = f"{SECOND}def test_coin():\n    open('junk', 'w').write('x')\n    assert {coin}\n"
    add_price(night, f"{RIGHT}; echo 'def test_mine(): pass' > test_second.py", tests=tests)
    night.run()
    assert read_counts(night) == (3, 0, 2, 1)
    night.cli("land")
    assert night.git("diff", "--name-only", "HEAD~1").split() == ["price.py", "test_second.py"]
    assert "test_mine" in (night.root / "test_second.py").read_text()


@pytest.mark.parametrize(
    ("flags", "keys"), [(["--no-second-tests"], {}), ([], {"second_tests": False})]
)
def test_they_can_be_turned_off(night, flags, keys):
    add_price(night, NARROW, **keys)
    night.run(*flags)
    assert (night.prompts("vat.tests"), night.task("vat")["loop"]["second_tests"]) == ([], None)


@pytest.mark.parametrize("moment", ["writing", "running"])
def test_a_kill_leaves_none_behind_and_never_pays_twice(night, moment):
    hang = "touch $OUT/there; test -e $OUT/go || sleep 600"
    if moment == "writing":
        add_price(night, RIGHT, writer=f"cp $OUT/second.txt test_second.py; {hang}")
    else:
        command = hang.replace("$OUT", str(night.outside))
        tests = f"import os\nos.system('cp test_second.py test_second.snap; {command}')\n{SECOND}"
        add_price(night, RIGHT, tests=tests)
    kill_when_there(night)
    assert not list(night.worktree("vat").root.glob("test_second*"))
    night.run()
    turns = [len(night.prompts(name)) for name in ("vat", "vat.tests")]
    assert (turns, read_counts(night)) == ([1, 1], (3, 0, 2, 0))


def test_a_pause_halts_the_writer_and_costs_the_fixer_no_turn(night):
    add_price(night, RIGHT, writer="touch $OUT/there; test -e $OUT/go || sleep 600")
    run = night.spawn_run()
    wait_for((night.outside / "there").exists)
    night.cli("pause", "--loop", "vat")
    run.communicate()
    night.write("../go", "")
    night.cli("resume", "--loop", "vat")
    night.rested("vat", "passed")
    assert (len(night.prompts("vat")), read_counts(night)) == (1, (3, 0, 2, 0))


@pytest.mark.parametrize(
    ("path", "other"),
    [
        ("tests/test_a.py", "tests/test_a_2.py"),
        ("a.b/c_test.go", "a.b/c_2_test.go"),
        ("c.test.ts", "c_2.test.ts"),
        ("tests/second.rs", "tests/second_2.rs"),
    ],
)
def test_a_path_that_the_fix_uses_is_left_to_it(path, other):
    assert choose_path(path, {path}.__contains__) == other
    assert choose_path(path, {other}.__contains__) == path


def test_the_files_of_0_3_open():
    files = TaskFiles(FIXTURES / "second-tests-0.3")
    task, failures = files.read(), read_failures(files.second_tests)
    assert (task.writer.paths, bool(task.rehearsal.commit)) == (("test_second.py",), True)
    assert [(failure.path, failure.line) for failure in failures] == [
        ("test_second.py", 4),
        ("test_second.py", 8),
    ]


def test_every_edit_of_the_operators_while_they_run_stays(night):
    root = TaskFiles.named(night.root, "vat").worktree
    edit = f"echo x >> {root}/NOTES; echo x >> {night.outside}/edits; touch junk"
    add_price(night, RIGHT, tests=f"import os\nos.system('{edit}')\n{SECOND}")
    night.run(code=1)
    assert (root / "NOTES").read_text() == (night.outside / "edits").read_text() == "x\nx\n"
    assert not (root / "junk").exists()


def test_each_folder_has_its_setup_and_the_services_take_turns(night):
    night.write("ready.py", "import pathlib\nassert pathlib.Path('.venv/made').exists()\n")
    service, log = night.outside / "service", night.outside / "log"
    setup = f"mkdir {service} && mkdir -p .venv && touch .venv/made"
    check = f"python ready.py && test -d {service} && echo $WROUGHT_ROLE >> {log}"
    add_price(
        night,
        *(f"{check}; {script}" for script in (NARROW, RIGHT)),
        tests=f"import ready\n{SECOND}",
        writer=check,
        setup=setup,
        teardown=f"rmdir {service}",
    )
    night.run()
    assert (log.read_text().split(), read_counts(night)) == (["fix", "tests", "fix"], (3, 0, 2, 0))
    assert not service.exists()


def test_a_service_of_a_killed_worker_makes_way(night):
    service = night.outside / "service"
    hang = f"touch {night.outside}/there; test -e {night.outside}/go || sleep 600"
    keys = {"setup": f"mkdir {service}", "teardown": f"rmdir {service}"}
    add_price(night, RIGHT, tests=f"import os\nos.system('{hang}')\n{SECOND}", **keys)
    kill_when_there(night)
    night.run()
    assert (read_counts(night), service.exists()) == ((3, 0, 2, 0), False)


def test_a_fix_by_hand_calls_no_writer_and_says_so(night):
    add_price(night, "true", max_iterations=1)
    night.run(code=1)
    night.worktree("vat").write("price.py", "def total(n): return n * 10\n")
    assert "no second tests" in night.cli("rerun", "--loop", "vat")
    assert night.prompts("vat.tests") == []


@pytest.mark.skipif(bool(sandbox.find_fault()), reason="needs a working sandbox")
def test_confined_ones_import_their_own_folders_code_through_an_editable_install(night):
    night.confined = True
    link = "echo $PWD/src > $(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')"
    tests = "import unittest, price\nclass T(unittest.TestCase):\n"
    tests += "    def test_total(self): assert price.total({0}) == {0}0\n"
    night.write(".gitignore", "__pycache__/\n.venv/\n")
    night.write("src/price.py", "def total(n): return n\n")
    night.write("test_price.py", tests.format(2))
    night.add(
        "vat",
        f"cd src; {RIGHT}",
        verifier=".venv/bin/python -m unittest test_price.py",
        setup=f"python -m venv --without-pip .venv && {link}/shop.pth",
    )
    night.script("vat.tests", f"cp {night.write('../second.txt', tests.format(7))} test_second.py")
    night.run()
    assert read_counts(night) == (1, 0, 1, 0)
