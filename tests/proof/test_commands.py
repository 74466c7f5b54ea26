"""Proof as a user meets it, with real pytest."""

import json
import re
from pathlib import Path

import pytest

from tests.support import AGENT, Project, wait_for

PYTEST = "python -m pytest -q -p no:cacheprovider"
TEST = "from shop import price\n\ndef test_price():\n    assert price() == 905\n"


def set_price(project, cents):
    project.write("shop.py", f"def price():\n    return {cents - 5} + 5\n")


@pytest.fixture
def shop(project):
    set_price(project, 904)
    project.write("test_shop.py", TEST)
    project.commit()
    return project


def test_a_refused_shortcut_then_a_proven_fix(shop, home):
    config = home / ".config/wrought-tui/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(f"notify_command = 'echo $WROUGHT_PROOF > {home}/told'")
    shop.start(PYTEST, baseline=True)
    shop.write("test_shop.py", TEST.replace("905", "904"))
    refusal = shop.stop()["reason"]
    assert "it passes only because tests were edited (test_shop.py)" in refusal
    assert "NEEDS OPERATOR:" in refusal
    assert "1 failed" in (shop.capsules / "test-fix/iter_0/original-tests/run.log").read_text()

    shop.write("test_shop.py", TEST)
    set_price(shop, 905)
    assert "passed and proven" in shop.stop()["reason"]
    status = shop.status()
    assert (status["proof"], status["doubts"], status["needs_you"]) == ("proven", [], False)
    assert "- ✓ Without the fix: " in shop.cli("report")
    shop.write("unrelated.txt", "")
    shop.cli("status", "--check", "--proven")
    set_price(shop, 904)
    assert "have changed since: shop.py" in shop.cli("status", "--check", "--proven", code=1)
    assert wait_for(lambda: (home / "told").exists() and (home / "told").read_text()) == "proven\n"


def test_an_unproven_pass_needs_the_operator_until_it_is_accepted(project):
    project.start("true")
    project.stop()
    assert project.status()["needs_you"]
    assert "Unproven: test-fix" in project.cli("status", "--check", code=1)
    assert "UNPROVEN" in project.cli("status", "--check", "--proven", code=1)
    assert "UNPROVEN" in project.cli("report")
    project.cli("accept", env=AGENT, code=1)
    project.cli("accept")
    project.cli("status", "--check", "--proven")


@pytest.mark.parametrize("how", ["flag", "config", "no git"])
def test_without_proof_a_pass_is_unchecked_and_the_verifier_runs_once(project, home, how):
    if how == "config":
        (home / ".config/wrought-tui").mkdir(parents=True)
        (home / ".config/wrought-tui/config.toml").write_text("proof = false")
    if how == "no git":
        (project.root / ".git").rename(home / "no-git")
    project.start("echo run >> ../runs", *["--no-proof"] * (how == "flag"))
    project.stop()
    assert (project.state["proof"], (project.root / "../runs").read_text()) == (
        "unchecked",
        "run\n",
    )
    project.cli("status", "--check", "--proven", code=1)


def test_a_bug_with_no_test_is_reproduced_at_no_cost(shop):
    shop.write("test_shop.py", "def test_other():\n    pass\n")
    opening = shop.start(PYTEST, "Low", "--regression", "", preset="debug", baseline=True)
    assert "No test shows this problem yet" in opening
    shop.write("test_price.py", TEST)
    assert "reproduced" in shop.stop()["reason"]
    assert (shop.state["current_iteration"], shop.state["history"]) == (0, [])
    assert (shop.capsules / "low/reproduced/run.log").exists()
    set_price(shop, 905)
    shop.stop()
    shop.stop()
    assert (shop.state["proof"], shop.state["current_iteration"]) == ("proven", 1)


def test_known_failures_are_set_aside_and_new_ones_are_not(shop):
    shop.write("test_more.py", "from shop import *\ndef test_old(): assert 0\ndef test_ok(): OK\n")
    shop.write("shop.py", "OK = 1\ndef price(): return 904\n")
    flags = ("--regression", PYTEST, "--ignore-known-failures")
    assert "already red" in shop.start(f"{PYTEST} test_shop.py", *flags, baseline=True)
    set_price(shop, 905)
    assert "Newly broken: test_more.py::test_ok\nFailed before" in shop.stop()["reason"]
    shop.write("shop.py", "OK = 1\ndef price(): return 900 + 5\n")
    assert "Set aside, since they failed before: 1 test" in shop.stop()["reason"]
    assert shop.state["proof"] == "proven"


@pytest.mark.parametrize(
    ("regression", "why"), [(f"{PYTEST} -x", "stops early"), ("false", "name")]
)
def test_known_failures_need_a_whole_baseline(shop, regression, why):
    flags = ("--verifier", "false", "--regression", regression, "--ignore-known-failures")
    assert why in shop.cli("start", "test-fix", *flags, code=1)
    assert not shop.state["active"]


def test_a_corrected_command_gets_a_baseline_on_the_starting_files(shop):
    shop.start("false", "--regression", "false")
    set_price(shop, 905)
    shop.cli("fix-oracle", "--verifier", PYTEST, "--regression", "true")
    told = shop.stop()["reason"]
    assert PYTEST in told
    assert "at fault" not in told
    shop.stop()
    assert (shop.state["baseline"]["reading"]["failed"], shop.state["proof"]) == (1, "proven")


def test_repeat_catches_a_flaky_pass(project):
    project.start("echo >> ../runs; test $(wc -l < ../runs) != 4", "--repeat", 3)
    assert "failed when it was run again" in project.stop()["reason"]


def test_tests_corrects_the_split(project):
    project.write("test_rig.py", "def test_rig(): ...\n")
    project.start("grep -q fixed test_rig.py", "--tests", "!test_rig.py")
    project.write("test_rig.py", "def test_rig(): ...  # fixed\n")
    project.stop()
    assert project.state["proof"] == "proven"


def test_a_pass_on_another_branch_names_both(shop):
    set_price(shop, 905)
    shop.commit()
    shop.git("checkout", "-qb", "feature")
    set_price(shop, 904)
    shop.commit()
    shop.start("grep -q 900 shop.py")
    shop.git("checkout", "-q", "main")
    shop.stop()
    assert "(on feature) is no longer an ancestor of HEAD (on main)" in shop.state["doubts"][0]


def test_prove_judges_a_branch_from_where_it_left_main_and_leaves_no_state(shop):
    def prove(code, *flags):
        process = shop.spawn_cli("prove", "--verifier", PYTEST, "--json", *flags)
        result = json.loads(process.communicate()[0])
        assert process.returncode == code
        return result

    assert prove(1)["proof"] == "failed"
    shop.git("checkout", "-qb", "fix")
    shop.write("test_shop.py", TEST.replace("905", "904"))
    assert prove(1)["proof"] == "refused"
    shop.write("test_shop.py", TEST)
    set_price(shop, 905)
    shop.commit()
    assert [check["result"] for check in prove(0)["checks"]] == ["held", "skipped", "held", "held"]
    assert prove(1, "--base", "HEAD")["proof"] == "unproven"
    assert shop.git("status", "--porcelain", "--ignored") == ""
    assert "no commit nowhere" in shop.cli("prove", "--verifier=x", "--base=nowhere", code=1)


def test_the_ci_recipe_proves_a_pull_request(shop, tmp_path):
    """The clone is what actions/checkout makes: a detached merge commit, with all history."""
    docs = (Path(__file__).parents[2] / "docs/guide/ci.md").read_text()
    [command] = re.findall(r"run: (wrought-tui prove .*)", docs)
    shop.git("checkout", "-qb", "fix")
    set_price(shop, 905)
    shop.commit()
    shop.git("checkout", "-q", "main")
    shop.write("later.txt", "")
    shop.commit()
    shop.git("clone", "-q", ".", str(tmp_path / "ci"))
    clone = Project(tmp_path / "ci", git=False)
    clone.git("checkout", "-q", "--detach")
    clone.git("merge", "-q", "--no-edit", "origin/fix")
    job = clone.spawn(["bash", "-ec", command], env={"GITHUB_BASE_REF": "main"})
    assert "Code             shop.py\n" in job.communicate()[0]
    assert job.returncode == 0
