"""A loop belongs to one checkout, and can't vanish from it."""

import os
import shutil
from functools import partial

import pytest

from tests.support import Project

CHECK = "grep -q good value"


@pytest.fixture
def project(project):
    project.write("value", "bad")
    project.commit()
    return project


def add_worktree(project, path="../other"):
    project.git("worktree", "add", "-qb", "other", path)
    return Project(project.root / path, git=False)


@pytest.mark.parametrize("wipe", [("clean", "-fdxq"), ("stash", "--all", "-q")])
def test_a_wiped_loop_needs_the_operator_and_goes_on_at_the_next_stop(project, wipe):
    project.start(CHECK)
    project.stop()
    project.git(*wipe)
    status = project.status()
    assert (status["needs_you"], "files were lost" in status["reason"]) == (True, True)
    assert "iteration 2/5" in project.stop()["reason"]


@pytest.mark.parametrize("meanwhile", ["nothing", "a cancel", "another loop"])
def test_a_stash_of_our_files_can_be_popped_after_a_stop(project, meanwhile):
    project.start(CHECK)
    project.stop()
    for spent in (2, 4):
        project.write("value", "good")
        project.git("stash", "--all", "-q")
        assert f"iteration {spent}/5" in project.stop()["reason"]
        if meanwhile != "nothing":
            project.cli("cancel")
        if meanwhile == "another loop":
            project.start("false", "--finding", "F2")
        during = project.status()
        project.git("stash", "pop", "-q")
        assert ((project.root / "value").read_text(), project.status()) == ("good", during)
        project.write("value", "bad")
        project.stop()
        assert project.state["loop_id"] == during["loop_id"]
        assert project.state["current_iteration"] == during["current_iteration"] + (
            meanwhile != "a cancel"
        )
        if meanwhile != "nothing":
            break


def test_our_files_come_back_once_their_stash_is_dropped(project):
    project.start(CHECK)
    project.git("stash", "--all", "-q")
    project.stop()
    project.git("stash", "drop", "-q")
    project.stop()
    assert project.state["current_iteration"] == 2


def test_a_new_project_in_an_old_ones_place_has_no_loop(project):
    project.start(CHECK)
    shutil.rmtree(project.root)
    assert Project(project.root).loops() == []


@pytest.mark.parametrize("share", [lambda a, b: b.symlink_to(a), shutil.copytree])
def test_a_shared_claude_folder_shares_no_loop(project, share):
    project.start(CHECK)
    other = add_worktree(project)
    share(project.root / ".claude", other.root / ".claude")
    other.write("value", "good")
    assert (other.stop(), other.loops()) == ({}, [])
    other.start("test -e fixed")
    other.write("fixed", "")
    other.stop()
    assert (other.status()["proof"], project.status()["status"]) == ("proven", "running")


def move_to_another_disk(source, target):
    shutil.copytree(source, target)
    shutil.rmtree(source)


@pytest.mark.parametrize("move", [os.rename, move_to_another_disk])
def test_a_project_that_moves_keeps_its_loop(project, tmp_path, move):
    project.start(CHECK)
    move(project.root, tmp_path / "moved")
    moved = Project(tmp_path / "moved", git=False)
    assert "iteration 1/5" in moved.stop()["reason"]


def test_an_agent_in_a_worktree_takes_that_worktrees_loop(project):
    other = add_worktree(project, ".claude/worktrees/other")
    project.start(CHECK)
    other.start(CHECK)
    project.stop(cwd=other.root)
    assert [len(checkout.state["history"]) for checkout in (project, other)] == [0, 1]


def test_an_agent_that_works_elsewhere_is_told_and_then_the_loop_pauses(project):
    project.start(CHECK)
    other = add_worktree(project, ".claude/worktrees/other")
    other.write("value", "good")
    told = project.stop(cwd=other.root)["reason"]
    assert f"working in {other.root}, but this loop's verifier runs in {project.root}" in told
    project.stop(cwd=other.root)
    assert (project.state["status"], project.state["history"]) == ("paused", [])


@pytest.mark.parametrize("where", ["submodule", "sibling"])
def test_a_change_that_no_checkpoint_holds_is_never_taken_for_none(project, tmp_path, where):
    if where == "submodule":
        library = Project(tmp_path / "lib")
        library.write("value", "bad")
        library.commit()
        project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../lib")
        value = "lib/value"
    else:
        project.write("app/.wrought", "")
        project, value = Project(project.root / "app", git=False), "../value"
    project.start(f"grep -q good {value}", "Bad", "--regression", "", "--no-proof", preset="debug")
    project.write(value, "good")
    project.stop()
    project.write(value, "broken")
    project.stop()
    assert [row["result"] for row in project.state["history"]] == ["pass", "fail"]
    project.cli("cancel")
    project.start(f"grep -q good {value}")
    project.write(value, "good")
    project.stop()
    assert "No checkpoint holds what changed" in project.state["doubts"][0]


def test_when_git_refuses_the_repository_its_reason_is_shown(project):
    project.git("config", "core.repositoryformatversion", "99")
    assert "Expected git repo version" in project.start(CHECK)


def test_start_keeps_our_files_out_of_git(project):
    project.start(CHECK)
    project.stop()
    assert project.git("status", "--porcelain") == ""


def link_each_entry(source, target):
    target.mkdir()
    for entry in source.iterdir():
        (target / entry.name).symlink_to(entry)


@pytest.mark.parametrize(
    "share", [link_each_entry, partial(shutil.copytree, copy_function=os.link)]
)
def test_links_inside_the_claude_folder_show_no_pass(project, share):
    other = add_worktree(project)
    project.start(CHECK)
    project.write("value", "good")
    project.stop()
    share(project.root / ".claude", other.root / ".claude")
    assert (other.loops(), project.status()["status"]) == ([], "passed")


def test_a_copy_from_a_worktree_that_is_gone_shows_no_pass(project):
    other = add_worktree(project)
    other.start(CHECK)
    other.write("value", "good")
    other.stop()
    shutil.copytree(other.root / ".claude", project.root / ".claude")
    project.git("worktree", "remove", "--force", other.root)
    assert project.loops() == []


def test_a_pass_on_another_branch_names_both(project):
    project.write("value", "bad")
    project.commit()
    project.start(CHECK)
    project.git("checkout", "-qb", "fix")
    project.write("value", "good")
    project.stop()
    assert "The loop began on main, and passed on fix." in project.status()["warnings"]
