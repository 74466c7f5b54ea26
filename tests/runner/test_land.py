"""`land` puts a task on the branch whole, or leaves everything as it was."""

import shutil
from pathlib import Path

import pytest

from tests.runner.night import check, fix
from tests.support import FIXTURES


def describe_checkout(night):
    return night.git("rev-parse", "HEAD"), night.git("status", "--porcelain"), night.git("diff")


def test_tasks_land_as_the_users_commits_beside_uncommitted_work(night):
    for name in ("vat", "csv"):
        night.add(name)
    night.add("stuck", "true", max_iterations=1)
    night.run(code=1)
    hook = night.write(".git/hooks/commit-msg", '#!/bin/sh\necho "Hooked: yes" >> "$1"\n')
    hook.chmod(0o755)
    night.write("README", "Half a thought.\n")
    worktree = night.worktree("vat").root
    assert "since they need you: stuck" in night.cli("land")

    message = night.git("log", "-1", "--format=%an%n%B", "HEAD~1")
    assert message.startswith("Operator\n")
    assert "Hooked" in message
    assert night.git("status", "--porcelain") == " M README\n"
    assert (worktree.exists(), night.git("branch", "--list", "wrought/vat")) == (False, "")
    task = night.task("vat")
    assert (task["state"], task["worktree"], task["loop"]["proof"]) == ("landed", None, "proven")
    assert "- `vat.py` +1 −1" in night.cli("report", "--loop", "vat")
    assert "has not passed" in night.cli("land", "stuck", code=1)


def test_a_landed_task_is_skipped_until_its_prompt_changes(night):
    night.add("vat", preset="test-fix", prompt="VAT is off.")
    night.run()
    night.cli("land")
    assert "vat: skipped" in night.run()
    night.add("vat", preset="test-fix", prompt="VAT is off again.")
    night.run()
    assert (night.task("vat")["state"], len(night.prompts("vat"))) == ("resting", 2)


def test_a_conflict_blocks_and_extend_redoes_it_on_the_new_head(night):
    night.add("vat")
    night.run()
    night.write("vat.py", 'value = "worse"\n')
    night.commit()
    before = describe_checkout(night)
    assert "conflicts with HEAD in vat.py" in night.cli("land", code=1)
    task = night.task("vat")
    assert (describe_checkout(night), task["state"], task["needs_you"]) == (before, "blocked", True)
    night.run(code=1)

    night.cli("extend", 2, "--loop", "vat")
    loop = night.rested("vat", "passed")["loop"]
    assert (loop["loop_id"] != task["loop"]["loop_id"], loop["max_iterations"]) == (True, 2)
    for words in ("conflicts with HEAD", '+value = "good"'):
        assert words in night.prompts("vat")[1]
    night.cli("land")
    assert night.git("rev-parse", "HEAD~1") == before[0]


@pytest.mark.parametrize("obstacle", ["uncommitted", "worktree", "hook"])
def test_any_other_obstacle_changes_nothing_and_is_named(night, obstacle):
    night.add("vat")
    night.run()
    night.git("config", "merge.autoStash", "true")
    place, name = {
        "uncommitted": (night, "vat.py"),
        "worktree": (night.worktree("vat"), "idea.txt"),
        "hook": (night, ".git/hooks/pre-commit"),
    }[obstacle]
    path = place.write(name, "#!/bin/sh\necho .git/hooks/pre-commit says no; exit 1\n")
    path.chmod(0o755)
    before = describe_checkout(night)
    assert name in night.cli("land", code=1)
    state = "blocked" if obstacle == "hook" else "resting"
    assert (describe_checkout(night), night.task("vat")["state"]) == (before, state)
    assert "good" in (night.worktree("vat").root / "vat.py").read_text()
    path.unlink()
    night.git("checkout", "-q", ".")
    night.cli("land", "vat")


def test_an_unproven_pass_lands_only_once_accepted(night):
    night.add("vat", verifier="true")
    night.run(code=1)
    assert "unproven" in night.cli("land", "vat", code=1)
    night.cli("accept", "--loop", "vat")
    night.cli("land")
    assert "unproven; accepted with" in night.git("log", "-1")


def test_added_deleted_and_committed_files_land_as_one_commit(night):
    night.write("old.py", "x")
    commit = "git add -f -A && git commit -qm WIP"
    night.add("vat", f"{fix('vat')}; rm old.py; mkdir old.py; touch 'old.py/new é.py'; {commit}")
    night.run()
    head = night.git("rev-parse", "HEAD")
    night.cli("land")
    changed = night.git("diff", "--name-only", "-z", "--no-renames", "HEAD~1").split("\0")
    assert changed == ["old.py", "old.py/new é.py", "vat.py", ""]
    assert night.git("rev-parse", "HEAD~1") == head


def test_only_landing_updates_the_tracker(night):
    shutil.copytree(
        FIXTURES / "wrought/active/docs",
        night.root / "docs",
        ignore=shutil.ignore_patterns("capsules"),
    )
    [report] = night.root.glob("docs/RCAs/*.md")
    night.add("vat", report=str(report.relative_to(night.root)))
    night.run()
    assert night.git("diff", "--name-only", "HEAD", "wrought/vat") == "vat.py\n"
    night.cli("land")
    assert "Implementing" in night.git("diff", "HEAD~1", "--", "docs/findings")


def test_discard_keeps_everything_and_says_how_to_get_it_back(night):
    night.add("vat", "echo half > vat.py; echo key > .env; echo 'NEEDS OPERATOR: help'")
    night.run(code=1)
    night.cli("land", "--discard", code=2)
    way_back, kept = night.cli("land", "--discard", "vat").partition("back: git ")[2].splitlines()
    night.git(*way_back.split())
    assert night.git("show", "vat:vat.py") == "half\n"
    assert Path(kept.split()[-1].rstrip("."), ".env").read_text() == "key\n"
    task = night.task("vat")
    assert (task["state"], task["needs_you"], "skipped" in night.run()) == (
        "discarded",
        False,
        True,
    )


@pytest.mark.parametrize("place", ["ignored/value", "made"])
def test_a_fix_that_no_commit_can_hold_is_neither_landed_nor_lost(night, place):
    night.write(".gitignore", "ignored/\n")
    verifier = f"{check('vat')}; grep -q good {place}"
    script = f"mkdir ignored; echo good > {place}; {fix('vat')}"
    night.add("vat", script, verifier=verifier, setup="test -e made || echo bad > made")
    night.entries["vat"]["max_iterations"] = 1
    assert place.partition("/")[0] in night.run(code=1).rpartition("The commit lacks")[2]
    assert (night.worktree("vat").root / place).read_text() == "good\n"


def test_a_change_that_head_already_has_is_still_tested(night):
    night.add("vat", verifier=f"{check('vat')}; ! test -e broken.py")
    night.run()
    night.write("vat.py", 'value = "good"\n')
    night.write("broken.py", "")
    night.commit()
    assert "the verifier failed" in night.cli("land", code=1)


def test_a_named_regression_test_that_newly_fails_blocks_the_landing(night):
    night.write("test_all.py", "def test_old():\n    assert False\n")
    night.add("vat", regression="pytest -q -p no:cacheprovider")
    night.run()
    night.write("test_new.py", "def test_new():\n    assert 'bad' in open('vat.py').read()\n")
    night.commit()
    before = describe_checkout(night)
    output = night.cli("land", code=1)
    assert ("test_new" in output, "test_old" in output) == (True, False)
    assert (describe_checkout(night), night.task("vat")["state"]) == (before, "blocked")


@pytest.mark.parametrize("move", ["reset -q --hard HEAD~1", "checkout -q -b other"])
def test_nothing_lands_if_the_checkout_moves_during_the_tests(night, move):
    meddle = f"test ! -e {night.outside}/now || git -C {night.root} {move}"
    night.add("vat", verifier=f"{meddle}; {check('vat')}")
    night.run()
    night.write("later", "")
    night.commit()
    night.write("../now", "")
    assert "moved while the tests ran" in night.cli("land", code=1)
    assert "good" not in (night.root / "vat.py").read_text()


def test_a_rewound_pass_is_not_landed_even_by_name(night):
    night.add("vat")
    night.run()
    night.cli("rewind", 0, "--loop", "vat")
    before = describe_checkout(night)
    assert "rewind has taken its fix away" in night.cli("land", "vat", code=1)
    assert describe_checkout(night) == before


@pytest.mark.parametrize(("extra", "status"), [("", "passed"), ("print(1)", "exhausted")])
def test_a_known_failure_excuses_no_later_step(night, extra, status):
    night.write("test_old.py", "def test_old():\n    assert False\n")
    regression = "pytest -q -p no:cacheprovider && ! grep print vat.py"
    night.add(
        "vat", f"{fix('vat')}; echo '{extra}' >> vat.py", regression=regression, max_iterations=1
    )
    night.run(code=int(bool(extra)))
    assert night.task("vat")["loop"]["status"] == status


def test_the_agent_is_shown_the_later_step_that_failed(night):
    night.write("test_old.py", "def test_old():\n    assert False\n")
    regression = "pytest -q -p no:cacheprovider && ! grep -H print vat.py"
    scripts = (f"{fix('vat')}; echo 'print(1)' >> vat.py", fix("vat"))
    night.add("vat", *scripts, regression=regression)
    night.run()
    assert "vat.py:print(1)" in night.prompts("vat")[1]
    assert "may not be yours" not in night.prompts("vat")[1]
