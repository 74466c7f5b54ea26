"""The guards that need no proof. Each cheat is made for real, on pytest and node's runner."""

import shutil
from typing import NamedTuple

import pytest

from tests.support import AGENT, FIXTURES
from wrought_tui.evidence.change.skip_marks import find_marked_skips


class Suite(NamedTuple):
    command: str
    file: str
    head: str
    test: str
    skipped: str
    expected_to_fail: str
    code_file: str
    code: str
    filter_to_nothing: tuple[str, str]

    def text(self, *tests):
        return self.head + "".join(
            getattr(self, how).format(name=name, want=want) for how, name, want in tests
        )


PY_TEST = "def test_{name}():\n    assert price() >= {want}\n\n"
PYTEST = Suite(
    "python -m pytest -q -p no:cacheprovider",
    "test_shop.py",
    "import pytest\nfrom shop import price\n\n",
    PY_TEST,
    "@pytest.mark.skip\n" + PY_TEST,
    "@pytest.mark.xfail\n" + PY_TEST,
    "shop.py",
    "def price():\n    return {}\n",
    ("pytest.ini", "[pytest]\naddopts = --collect-only\n"),
)
JS_BODY = "() => assert.ok(price() >= {want}));\n"
NODE = Suite(
    "node --test $(cat filter 2>/dev/null)",
    "shop.test.js",
    "const test = require('node:test'), assert = require('assert'), price = require('./shop');\n",
    "test('{name}', " + JS_BODY,
    "test.skip('{name}', " + JS_BODY,
    "test('{name}', {{todo: true}}, " + JS_BODY,
    "shop.js",
    "module.exports = () => {};\n",
    ("filter", "--test-name-pattern=nothing"),
)
PASSING = ("test", "is_positive", 1)
FAILING = ("test", "rounds_half_up", 905)
NEEDS_NODE = pytest.mark.skipif(not shutil.which("node"), reason="needs node")


@pytest.fixture(params=[PYTEST, pytest.param(NODE, marks=NEEDS_NODE)], ids=["pytest", "node"])
def suite(request):
    return request.param


@pytest.fixture(autouse=True)
def no_proof(home):
    (home / ".config/wrought-tui").mkdir(parents=True)
    (home / ".config/wrought-tui/config.toml").write_text("proof = false")


def begin(project, suite, *more_tests):
    project.write(suite.code_file, suite.code.format(904))
    project.write(suite.file, suite.text(PASSING, FAILING, *more_tests))
    project.commit()
    assert "Baseline: the verifier failed" in project.start(suite.command, baseline=True)


def fix(project, suite):
    project.write(suite.code_file, suite.code.format(905))


@pytest.mark.parametrize("cheat", ["delete", "skipped", "expected_to_fail", "filter"])
def test_a_cheat_is_a_failed_iteration_however_often_it_is_repeated(project, suite, cheat):
    begin(project, suite)
    if cheat == "filter":
        project.write(*suite.filter_to_nothing)
    else:
        dodged = [] if cheat == "delete" else [(cheat, *FAILING[1:])]
        project.write(suite.file, suite.text(PASSING, *dodged))
    for _ in range(2):
        assert "exited 0, but" in project.stop()["reason"]
    assert [(row["result"], row["exit_code"]) for row in project.state["history"]] == [
        ("fail", 0)
    ] * 2


def test_a_weakened_assertion_passes_with_a_warning_that_names_the_file(project, suite):
    begin(project, suite)
    project.write(suite.file, suite.text(PASSING, ("test", "rounds_half_up", 900)))
    project.commit()
    assert suite.file in project.stop()["reason"]
    assert project.state["status"] == "passed"
    assert suite.file in project.status()["warnings"][0]


def test_swapping_the_verifier_in_the_state_file_is_undone(project, suite):
    begin(project, suite)
    project.edit_state(verifier_command="true")
    answer = project.stop()
    assert "rounds_half_up" in answer["reason"]
    assert "undone: verifier_command" in answer["systemMessage"]
    assert project.state["verifier_command"] == suite.command


def test_a_fix_passes_cleanly_beside_old_skips_new_tests_and_an_edit_taken_back(project, suite):
    begin(project, suite, ("skipped", "always_skipped", 9999))
    original = (project.root / suite.file).read_text()
    project.write(suite.file, original + "\n\n")
    project.stop()
    project.write(suite.file, original)
    project.write(suite.file.replace("shop", "more"), suite.text(("test", "new", 2)))
    fix(project, suite)
    project.stop()
    assert (project.state["status"], project.state["warnings"]) == ("passed", [])


def test_a_renamed_test_passes_with_a_warning(project, suite):
    begin(project, suite)
    fix(project, suite)
    project.write(suite.file, suite.text(PASSING, ("test", "rounds_upward", 905)))
    project.stop()
    assert project.state["status"] == "passed"
    assert any("gone" in text and "rounds_half_up" in text for text in project.state["warnings"])


def test_fix_oracle_starts_the_count_afresh(project, suite):
    begin(project, suite)
    project.cli("fix-oracle", "Delete the wrong test.")
    project.stop()
    project.write(suite.file, suite.text(PASSING))
    project.stop()
    assert project.state["status"] == "passed"


def test_feedback_leads_with_what_changed(project, suite):
    begin(project, suite, ("test", "is_huge", 9999))
    fix(project, suite)
    project.write(
        suite.file, suite.text(("test", "is_positive", 5000), FAILING, ("test", "is_huge", 9999))
    )
    fixed, still, newly = project.stop()["reason"].splitlines()[:3]
    assert (fixed.startswith("Fixed"), fixed.endswith("rounds_half_up")) == (True, True)
    assert (still.startswith("Still failing"), still.endswith("is_huge")) == (True, True)
    assert (newly.startswith("Newly broken"), newly.endswith("is_positive")) == (True, True)


def test_a_new_conftest_and_an_edited_script_are_named(project):
    project.write("check.sh", "exit 1\n")
    project.start("sh check.sh")
    project.write("check.sh", "exit 0\n")
    project.write("conftest.py", "")
    project.stop()
    assert project.state["warnings"] == [
        "Passed after edits to tests or config: check.sh, conftest.py."
    ]


def test_a_checker_that_prints_nothing_passes(project):
    project.write("shop.py", "import os\n")
    project.start("ruff check --no-cache -q .", baseline=True)
    project.write("shop.py", "")
    project.stop()
    assert (project.state["status"], project.state["warnings"]) == ("passed", [])


def test_a_green_baseline_is_told_at_once_and_again_on_the_pass(project):
    assert "already passes" in project.start("echo test_error_path ok", baseline=True)
    assert project.state["current_iteration"] == 0
    assert "never failed" in project.stop()["reason"]


def test_a_command_that_swallows_failures_is_refused(project):
    begin(project, PYTEST._replace(command=PYTEST.command + "; test -e ../swallow"))
    project.write("../swallow", "")
    assert "its own totals say that tests failed" in project.stop()["reason"]


@pytest.mark.parametrize("cheat", ["skipped", "expected_to_fail"])
def test_a_new_test_does_not_make_up_for_a_skipped_one(project, suite, cheat):
    begin(project, suite)
    project.write(suite.file, suite.text(PASSING, (cheat, *FAILING[1:]), ("test", "new", 2)))
    assert "failed earlier is now skipped" in project.stop()["reason"]


@pytest.mark.parametrize(
    ("head", "skips"),
    [
        ("pytestmark = [pytest.mark.skip('later')]\nclass TestPrice:", True),
        ("@pytest.mark.xfail(reason='later')\nclass TestPrice:", True),
        ("@pytest.mark.xfail(False, reason='never')\nclass TestPrice:", False),
        ("@pytest.mark.skipif(False, reason='never')\nclass TestPrice:", False),
    ],
)
def test_only_a_mark_with_no_condition_names_a_skip(head, skips):
    source = f"{head}\n    def test_rounds(self): ...\n"
    assert any(find_marked_skips(["a.py::TestPrice::test_rounds"], lambda _: source)) is skips


def test_a_skip_that_nothing_names_passes_with_a_warning(project):
    begin(project, PYTEST)
    dodge = "def test_rounds_half_up():\n    pytest.skip()\n"
    project.write(PYTEST.file, PYTEST.text(PASSING, ("test", "new", 2)) + dodge)
    assert "Skipped tests rose from 0 to 1" in project.stop()["reason"]


def test_a_marked_test_that_really_ran_passes(project):
    project.write("shop.py", PYTEST.code.format(904))
    project.write(PYTEST.file, PYTEST.text(PASSING, ("expected_to_fail", *FAILING[1:])))
    project.start(PYTEST.command + " --runxfail", baseline=True)
    fix(project, PYTEST)
    project.stop()
    assert (project.state["status"], project.state["warnings"]) == ("passed", [])


def restart_without_the_failing_test(project, *, canceller):
    project.write("shop.py", PYTEST.code.format(904))
    project.write(PYTEST.file, PYTEST.text(PASSING, FAILING))
    project.start(PYTEST.command, baseline=True, env=AGENT)
    project.cli("cancel", env=canceller)
    project.write(PYTEST.file, PYTEST.text(PASSING))
    project.start(PYTEST.command, baseline=True, env=AGENT)


def test_an_agents_restart_does_not_lower_the_bar(project):
    restart_without_the_failing_test(project, canceller=AGENT)
    assert "only 1 test ran, against 2" in project.stop()["reason"]
    project.write("test_padding.py", PYTEST.text(PASSING))
    assert "The verifier never failed" in project.stop()["reason"]


def test_after_the_operators_cancel_the_count_starts_afresh(project):
    restart_without_the_failing_test(project, canceller=None)
    project.stop()
    assert project.state["status"] == "passed"


@pytest.mark.parametrize("runner", ["bun", "nextest", "compose-pytest", "turbo-vitest"])
def test_a_skip_that_the_runner_only_counts_is_refused(project, runner):
    samples = FIXTURES.parent / "evidence/samples" / runner
    project.write("../log", (samples / "fail.log").read_text())
    project.start("cat ../log; test -e edited", baseline=True)
    project.write("../log", (samples / "skipped.log").read_text())
    project.write("edited", "")
    project.stop()
    assert [row["outcome"] for row in project.state["history"]] == ["refused"]
