"""Flaky tests sink no fix, and prove none."""

import itertools
import json
import random

import pytest

from wrought_tui.loop.guards.flaky import MAX_RERUNS, Odds, Tally, find_flaky


def script(budget, **sides):
    """Each side is a string of results that repeats: F fails, P passes, ? gives no result."""
    results = {side: itertools.cycle(text) for side, text in sides.items()}

    def rerun(side, names):
        if next(budget) >= MAX_RERUNS or (result := next(results[side])) == "?":
            return None
        return names if result == "F" else ()

    return rerun


@pytest.mark.parametrize(
    ("alone", "together", "is_flaky", "runs"),
    [
        pytest.param("F/P", "?/?", False, 6, id="broken"),
        pytest.param("P/?", "P/?", True, 4, id="never recurs"),
        pytest.param("PF/PPPF", "?/?", True, 7, id="flaky on both sides"),
        pytest.param("FFFFP/FP", "?/?", True, 7, id="unlucky at first"),
        pytest.param("F/FP", "?/?", False, 31, id="was flaky, now always fails"),
        pytest.param("PF/P", "?/?", False, 31, id="made flaky by the change"),
        pytest.param("P/P", "F/P", False, 9, id="the change leaks state into it"),
        pytest.param("F/F", "F/P", False, 12, id="broken, and needs its neighbours"),
        pytest.param("F/F", "PF/PF", True, 11, id="flaky, and needs its neighbours"),
        pytest.param("?/?", "P/?", True, 4, id="can't be selected"),
        pytest.param("PF/?", "?/?", False, 4, id="new, so the old code lacks it"),
        pytest.param("P/P", "?/?", False, 5, id="the suite breaks off"),
    ],
)
def test_reruns_tell_chance_from_the_change(alone, together, is_flaky, runs):
    budget = itertools.count()
    reruns = [
        script(budget, **dict(zip(("new", "old"), text.split("/"), strict=True)))
        for text in (alone, together)
    ]
    assert find_flaky(["a"], *reruns) == (("a",) if is_flaky else ())
    assert next(budget) == runs


def test_a_flaky_test_does_not_excuse_a_broken_one():
    def rerun(side, names):
        return {"broken"} & {*names} if side == "new" else ()

    assert "broken" not in find_flaky(["flaky", "broken"], rerun, rerun)


@pytest.mark.parametrize(
    ("old", "new", "tells"),
    [
        (Tally(5, 0), Tally(0, 4), True),
        (Tally(4, 0), Tally(0, 4), False),
        (Tally(3, 12), Tally(0, 17), False),
        (Tally(9, 31), Tally(0, 41), True),
        (Tally(15, 0), Tally(1, 30), False),
    ],
)
def test_how_many_runs_tell_two_sides_apart(old, new, tells):
    assert Odds("a", old, new).tells_apart is tells


WEATHER = """\
def test_weather():
    with open({counter!r}, "a") as runs:
        runs.write("x")
        assert {results!r}[runs.tell() - 1] == "P"
"""
PRICE = "def total(n):\n    return n * {}\n\n\ndef tax():\n    return {}\n"
TEST = "import price\n\n\ndef test_{}():\n    assert price.{}\n"


def open_shop(project, results, verifier="pytest -q test_price.py"):
    """`test_weather` gives these results in turn, whatever the code is."""
    counter = str(project.root.parent / "weather")
    project.write("test_weather.py", WEATHER.format(counter=counter, results=results + "P" * 99))
    project.write("price.py", PRICE.format(1, 7))
    project.write("test_price.py", TEST.format("total", "total(2) == 20"))
    project.write("test_tax.py", TEST.format("tax", "tax() == 7"))
    project.commit()
    flags = ("--regression", "pytest -q", "--ignore-known-failures", "--max-iterations", "1")
    project.start(verifier, *flags, baseline=True)


def fix_with_a_test(project, tax=7):
    project.write("price.py", PRICE.format(10, tax))
    project.write("test_more.py", TEST.format("three", "total(3) == 30"))


def count_runs(project):
    return len((project.root.parent / "weather").read_text())


def read_result(project):
    [path] = project.root.glob("docs/capsules/*/iter_0/result.json")
    return json.loads(path.read_text())


def test_a_flaky_test_sinks_no_fix_and_is_named(project):
    project.write(".gitignore", "*.db\n")
    project.write("mine.db", "Each run on old files keeps a copy of this.")
    open_shop(project, "PF" * 20)
    fix_with_a_test(project)
    project.stop()
    assert project.status()["proof"] == "proven"
    assert (
        "Flaky, and set aside: test_weather.py::test_weather."
        in read_result(project)["proof"]["facts"]
    )
    assert (project.root / "price.py").read_text() == PRICE.format(10, 7)


def test_a_pass_with_no_new_failure_reruns_nothing(project):
    open_shop(project, "")
    fix_with_a_test(project)
    project.stop()
    assert project.status()["proof"] == "proven"
    assert count_runs(project) == 3  # The baseline, the pass, and the original tests.
    assert not list(project.root.glob("docs/capsules/*/iter_0/**/reruns.log"))


def test_a_broken_test_is_told_from_a_flaky_one(project):
    open_shop(project, "PFFPPFP")
    fix_with_a_test(project, tax=8)
    reason = project.stop()["reason"]
    assert "Newly broken: test_tax.py::test_tax\nFlaky, and set aside: test_weather.py" in reason


def test_a_test_that_failed_by_chance_at_the_baseline_is_no_known_failure(project):
    open_shop(project, "FPP" + "F" * 40)
    fix_with_a_test(project)
    assert "test_weather.py::test_weather" in project.stop()["reason"]
    assert project.status()["proof"] is None


def test_a_change_that_makes_tests_skip_is_doubted(project):
    project.write(
        "test_rates.py", "import pytest\n\npytest.importorskip('rates')\ndef test_it(): pass\n"
    )
    project.write("rates.py", "")
    open_shop(project, "")
    project.write("price.py", PRICE.format(10, 7))
    project.write("rates.py", "import gone\n")
    project.stop()
    assert "skip more tests: 1, against 0" in project.status()["doubts"][0]


def test_prove_does_not_forget_a_failure_that_came_before_its_baseline(project):
    project.write("price.py", PRICE.format(1, 7))
    project.write("test_price.py", TEST.format("total", "total(2) == 20"))
    project.write("test_tax.py", TEST.format("tax", "tax() == 7"))
    project.commit()
    runs = f"(f := open('{project.root.parent}/runs', 'a')).write('x') * f.tell()"
    project.write("price.py", PRICE.format(10, f"7 if {runs} == 2 else 8"))
    output = project.cli("prove", "--verifier", "pytest -q test_price.py", "--base", "HEAD", code=1)
    assert "test_tax" in output


def test_a_flaky_test_within_the_verifier_sinks_no_fix(project):
    open_shop(project, "PPF" + "PPPP" + "PP" + "F", "pytest -q test_price.py test_weather.py")
    project.write("price.py", PRICE.format(10, 7))
    project.stop()
    assert project.status()["proof"] == "proven"
    assert read_result(project)["flaky"] == ["test_weather.py::test_weather"]


def test_a_failure_by_chance_shows_no_fix(project):
    # It passes at both baselines and both steps, and fails without the "fix".
    open_shop(project, "PPPP" + "F" + "PPF", "pytest -q test_weather.py")
    project.write("price.py", PRICE.format(1, 7) + "UNUSED = 1\n")
    project.stop()
    assert read_result(project)["proof"]["doubts"] == [
        "The pass may be chance: test_weather.py::test_weather failed 2 of 17 runs without the "
        "fix, and 0 of 2 with it."
    ]


def test_enough_runs_prove_the_fix_of_a_flaky_test(project):
    counter = project.root.parent / "runs"
    project.write("race.sh", f"echo >> {counter}; [ $(($(wc -l < {counter}) % 2)) = 0 ]\n")
    project.write("app.sh", ". ./race.sh\n")
    project.commit()
    project.start("cat app.sh | sh", "--repeat", "12", "--tests", "!app.sh", baseline=True)
    project.write("app.sh", "true\n")
    project.stop()
    assert project.status()["proof"] == "proven"
    assert read_result(project)["proof"]["facts"][0].startswith("Enough runs tell")


def test_a_hang_is_not_waited_out(project):
    project.write("price.py", "import time\n\n\ndef total(n):\n    time.sleep(600)\n")
    project.write("test_price.py", TEST.format("total", "total(2) == 20"))
    project.commit()
    project.write("price.py", PRICE.format(10, 7))
    output = project.cli("prove", "--verifier", "pytest -q", "--base", "HEAD")
    assert "hangs: timed out after" in output
    assert "after 300 s" not in output


@pytest.mark.cases
@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("change", ["right", "breaking", "comment"])
def test_with_a_test_that_fails_one_run_in_five(project, change, seed):
    rng = random.Random(f"{change} {seed}")
    results = "".join(rng.choices("FP", (1, 4), k=200))
    if change == "comment":
        open_shop(project, results, "pytest -q test_weather.py")
        project.write("price.py", PRICE.format(1, 7) + "# Looked at this.\n")
    else:
        open_shop(project, results)
        fix_with_a_test(project, tax=7 if change == "right" else 8)
    project.stop()
    assert (project.status()["proof"] == "proven") is (change == "right")
