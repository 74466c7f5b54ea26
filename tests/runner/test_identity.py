"""A task is never taken for another, and a branch with no work is no result."""

import pytest

from tests.runner.night import Night, check, fix


def clone(night, folder):
    night.git("clone", "-q", ".", folder / "shop")
    other = Night.__new__(Night)
    vars(other).update(vars(night), root=folder / "shop")
    return other


def test_a_dry_run_leaves_no_branch_and_names_a_red_regression_check(night):
    night.write("test_old.py", "def test_old():\n    assert False\n")
    night.add("vat", regression="pytest -q -p no:cacheprovider")
    assert "the regression check failed (exit 1): 1 failed" in night.run("--dry-run")
    assert night.git("branch", "--list", "wrought/*") == ""


@pytest.mark.parametrize("place", ["here", "a clone"])
def test_a_branch_that_nobody_worked_on_has_not_landed(night, tmp_path, place):
    night.add("vat")
    night.git("branch", "wrought/vat")
    night = clone(night, tmp_path / "far") if place == "a clone" else night
    night.run()
    assert (night.task("vat")["loop"]["proof"], len(night.prompts("vat"))) == ("proven", 1)


@pytest.mark.parametrize(
    ("script", "state"),
    [
        ("true", "resting"),
        ("echo wrong > vat.py", "resting"),
        (fix("vat"), "landed"),
        (f"{fix('vat')}; git commit -qam Fix", "landed"),
    ],
)
def test_a_merged_branch_has_landed_only_if_it_holds_a_pass(night, tmp_path, script, state):
    night.add("vat", script, max_iterations=1)
    code = int(state != "landed")
    night.run(code=code)
    night.git("merge", "-q", "wrought/vat")
    far = clone(night, tmp_path / "far")
    far.run(code=code)
    assert far.task("vat")["state"] == state


def test_two_lists_never_share_a_task_but_one_list_may_move(night):
    night.add("vat")
    night.run()
    agent = ("--agent", f"sh {night.agent}", "--unconfined")
    moved = night.write("../moved.toml", (night.outside / "night.toml").read_text())
    night.cli("run", moved, *agent)
    other = night.write("../web.toml", '[tasks.vat]\nverifier = "false"\nmax_iterations = 1\n')
    assert "is taken by another task" in night.cli("run", other, *agent, code=1)
    assert len(night.prompts("vat")) == 1
    night.cli("land")
    night.cli("run", other, *agent, code=1)
    assert night.task("vat")["loop"]["verifier_command"] == "false"


def test_two_reports_of_one_name_are_two_tasks(night):
    night.add("plan")
    flags = ("--agent", f"sh {night.agent}", "--verifier", check("plan"), "--unconfined")
    night.cli("run", night.write("vat/plan.md", "# VAT is off\n"), *flags)
    refusal = night.cli("run", night.write("csv/plan.md", "# A row is lost\n"), *flags, code=1)
    assert "vat/plan.md" in refusal


def test_each_package_has_its_own_task_and_branch(night):
    for package in ("api", "web"):
        night.write(f"{package}/vat.py", "bad")
    night.add("vat")
    for command in (night.run, lambda *flags: night.cli("land", *flags)):
        for package in ("api", "web"):
            command("--project", night.root / package)
    assert night.git("diff", "--name-only", "HEAD~2").split() == ["api/vat.py", "web/vat.py"]
    assert night.git("branch", "--list", "wrought/*") == ""


def test_fetched_commits_do_not_answer_a_new_prompt(night, tmp_path):
    night.add("vat", preset="test-fix", prompt="VAT is off.")
    night.run()
    far = clone(night, tmp_path / "far")
    far.run()
    far.entries["vat"]["prompt"] = "Refunds are off."
    far.run()
    assert "Refunds are off." in far.prompts("vat")[1]
