"""Chains of commands, run by a real bash."""

import subprocess

import pytest

from wrought_tui.loop.chains import OTHER_FAILURE, may_hide_a_step, run_every_step

TOOLS = "pytest() { echo tests; return $1; }; lint() { echo lint; return $1; }\n"


@pytest.mark.parametrize(
    ("script", "ran", "code"),
    [
        ("pytest 0 && lint 0", "tests lint", 0),
        ("pytest 1 && lint 0", "tests lint", 1),
        ("pytest 1 && lint 2", "tests lint", OTHER_FAILURE),
        ("pytest 1 && pytest 1", "tests tests", OTHER_FAILURE),
        ("pytest 1 && lint 2 && lint 0", "tests lint", OTHER_FAILURE),
        ("pytest 0 && lint 2", "tests lint", 2),
        ("lint 2 && pytest 0", "lint", 2),
        ("cd no-tests-here && pytest 0", "", 1),
        ("X=1 && pytest $X 2>&1 | cat &&\n lint 0 'a && b' # why", "tests lint", 1),
        ("pytest 1 || lint 0", "tests lint", 0),
    ],
)
def test_every_step_runs_and_a_second_failure_shows(script, ran, code):
    argv = ["bash", "-o", "pipefail", "-c", TOOLS + run_every_step(script)]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert (done.stdout.split(), done.returncode) == (ran.split(), code)


@pytest.mark.parametrize(
    ("script", "hides"),
    [
        ("pytest && lint", False),
        ("pytest -k 'a; b'", False),
        ("export A=1; pytest", False),
        ("(cd api && pytest)", False),
        ("pytest; lint", True),
        ("pytest\nlint\n", True),
        ("(pytest && lint)", True),
    ],
)
def test_other_syntax_excuses_nothing_unless_the_tests_come_last(script, hides):
    assert may_hide_a_step(script) is hides
