"""What is the user's alone stays on their machine, and strays are no part of a change."""

import os

import pytest

from tests.git.repositories import commit, git, repository, write
from tests.runner.night import Night, fix
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.git.queries import fingerprint

CHECK = "grep -q good app.py || { echo 'error: not good'; exit 1; }"


@pytest.fixture
def shop(project):
    project.write("app.py", "bad\n")
    project.write(".gitignore", "data/\n")
    project.commit()
    return project


def read_capsules(project):
    return "".join(path.read_text() for path in project.capsules.rglob("*") if path.is_file())


def test_a_file_that_was_untracked_is_only_named(shop, tmp_path):
    shop.write("staff/salaries.csv", "CANARY before\n")
    shop.write("data/customers.csv", "CANARY ignored\n")
    objects = shop.git("cat-file", "--batch-all-objects", "--batch-check")
    shop.start(CHECK, "--max-iterations", 2)
    shop.write("staff/salaries.csv", "CANARY after\n")
    shop.write("staff/new.py", "the agent's work\n")
    shop.write(".gitignore", "")
    told = [shop.stop() for _ in range(3)]
    shop.approve(f"cat > {tmp_path}/brief; echo An idea.")
    for text in (read_capsules(shop), (tmp_path / "brief").read_text()):
        assert "CANARY" not in text
        assert all(part in text for part in ("salaries.csv", "customers.csv", "the agent's work"))
    assert "CANARY" not in f"{told} {shop.cli('report')}"
    assert shop.git("cat-file", "--batch-all-objects", "--batch-check") == objects
    assert shop.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/main"]
    shop.cli("pause")
    shop.cli("rewind", 0)
    assert (shop.root / "staff/salaries.csv").read_text() == "CANARY before\n"


def test_it_stays_private_once_it_is_committed_and_the_scan_quotes_nothing(shop):
    shop.write("pay.py", "rate = 1\n")
    shop.start(f"{CHECK} # mypy")
    shop.write("app.py", "good\n")
    shop.write("pay.py", "try:\n    rate = 1\n    CANARY()\nexcept Exception:\n    pass\n")
    shop.commit()
    shop.stop()
    assert shop.state["doubts"] == ["pay.py:4 needs a review."]
    assert "CANARY" not in read_capsules(shop)


@pytest.mark.parametrize("way", ["add", "commit"])
def test_strays_are_no_part_of_the_change_and_the_pass_says_so(shop, tmp_path, way):
    shop.write(".npmrc", "tracked\n")
    shop.commit()
    shop.write("mine/.env", "there before\n")
    shop.start(CHECK)
    strays = [".env", "node_modules/a.js", "env3/pyvenv.cfg", "docs/.tracker.md.0123abcd.tmp"]
    work = [".npmrc", "app.py", "password_rules.json"]
    write(shop.root, dict.fromkeys(strays, "CANARY\n") | dict.fromkeys(work, "good\n"))
    (shop.root / "outside").symlink_to(tmp_path)
    (shop.root / "same.py").symlink_to("app.py")
    shop.git("add", "-A") if way == "add" else shop.commit()
    shop.stop()
    state = shop.state
    changed = Checkpoints.open(shop.root).list_changed_paths(
        state["start_tree"], state["settled_tree"]
    )
    assert (state["proof"], sorted(changed)) == ("proven", [*work, "same.py"])
    [warning] = state["warnings"]
    assert warning.endswith(": .env, outside, env3, node_modules.")
    assert "CANARY" not in read_capsules(shop)


def test_only_the_fix_is_on_a_tasks_branch(tmp_path):
    night = Night(tmp_path / "shop")
    night.write(".gitignore", "node_modules/\n")
    strays = f"ln -s {tmp_path} node_modules; echo TOKEN=made-up > .env"
    work = "echo {} > password_rules.json; echo Choose > password_reset.txt"
    night.add("vat", f"{strays}; {work}; {fix('vat')}; git add -A")
    night.run()
    changed = night.git("diff", "--name-only", "main", "wrought/vat").split()
    assert changed == ["password_reset.txt", "password_rules.json", "vat.py"]
    assert ".env" in night.cli("report", "--loop", "vat")


def test_a_nested_repositorys_config_runs_no_program(tmp_path):
    repo, mark = repository(tmp_path / "repo", {"a": ""}), tmp_path / "ran"
    inner = repository(repo / "lib", {"b": "one", ".gitattributes": "* filter=own"})
    commit(repo, {})
    git(inner, "config", "filter.own.clean", f"touch {mark}; cat")
    before = fingerprint(repo), Checkpoints.open(repo).snapshot().tree
    write(inner, {"b": "two"})
    os.utime(inner / "b", (1, 1))
    after = fingerprint(repo), Checkpoints.open(repo).snapshot().tree
    assert not mark.exists()
    assert not set(before) & set(after)
    git(inner, "status")
    assert mark.exists(), "git itself would have run it"
