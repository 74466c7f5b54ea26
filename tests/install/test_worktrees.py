"""What `init`, `start` and `doctor` do in linked worktrees, and where git refuses."""

import os
import shutil

import pytest

from tests.support import Project
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.install.registrations import warn_of_missing_hooks


def add_worktree(project, name="branch"):
    project.commit()
    project.git("worktree", "add", "-q", project.root.with_name(name))
    return Project(project.root.with_name(name), git=False)


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_one_init_serves_every_worktree_and_one_removal_undoes_it(project, client):
    first, second = add_worktree(project), add_worktree(project, "other")
    first.cli("init", "--client", client)
    for checkout in (project, first, second):
        assert warn_of_missing_hooks(checkout.root, client) == []
        assert checkout.git("status", "--short") == ""
    second.cli("init", "--client", client, "--remove")
    for checkout in (project, first, second):
        assert os.listdir(checkout.root) == [".git"]


def test_doctor_accepts_the_main_checkouts_hooks(project):
    project.cli("init")
    assert "All is well" in add_worktree(project).cli("doctor")


@pytest.mark.parametrize("client", ["codex", "gemini"])
def test_a_later_worktree_is_told_what_it_lacks(project, client):
    project.cli("init", "--client", client)
    worktree = add_worktree(project)
    for said in (worktree.start("false"), worktree.cli("doctor", code=1)):
        assert f"Run `wrought-tui init --client {client}` here" in said
        assert "No hook" not in said


@pytest.mark.parametrize("client", CLIENTS)
def test_a_user_registration_serves_every_worktree(project, client):
    project.cli("init", "--client", client, "--user")
    assert warn_of_missing_hooks(add_worktree(project).root) == []


def test_codex_hooks_in_the_worktree_alone_are_named_as_ignored(project):
    worktree = add_worktree(project)
    project.cli("init", "--client", "codex")
    shutil.move(project.root / ".codex/hooks.json", worktree.root / ".codex")
    assert "Codex ignores" in worktree.cli("doctor", code=1)


def test_a_worktrees_own_claude_hooks_are_kept_current(project):
    worktree = add_worktree(project)
    project.cli("init")
    shutil.copytree(project.root / ".claude", worktree.root / ".claude")
    assert f"in {worktree.root}/.claude/settings.local.json" in worktree.cli("init")
    assert "All is well" in worktree.cli("doctor")


def test_removal_from_one_worktree_leaves_anothers_files_ignored(project):
    worktree = add_worktree(project)
    for checkout in (project, worktree):
        checkout.cli("init", "--client", "gemini")
    worktree.cli("init", "--client", "gemini", "--remove")
    assert project.git("status", "--short") == ""


def test_a_worktree_of_a_bare_repository_keeps_its_own_hooks(project, tmp_path):
    project.commit()
    project.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    project.git("-C", tmp_path / "bare.git", "worktree", "add", "-q", tmp_path / "branch")
    worktree = Project(tmp_path / "branch", git=False)
    assert f"in {worktree.root}/.claude/" in worktree.cli("init")


def test_start_names_the_calling_agents_missing_hooks(project):
    project.cli("init")
    assert "init --client codex" in project.start("false", env={"CODEX_THREAD_ID": "a"})


def test_gits_refusal_is_shown_in_its_own_words(project, tmp_path):
    # Only root can give files away, so git is told to assume another owner.
    git = tmp_path / "bin/git"
    git.parent.mkdir()
    git.write_text(
        "#!/bin/sh\nGIT_CONFIG_NOSYSTEM=1 GIT_TEST_ASSUME_DIFFERENT_OWNER=1 "
        f'exec {shutil.which("git")} "$@"\n'
    )
    git.chmod(0o755)
    env = {"PATH": f"{git.parent}:{os.environ['PATH']}"}
    for said in (project.cli("init", env=env), project.cli("doctor", env=env, code=1)):
        assert "dubious ownership" in said
        assert "git tracks" not in said


def test_a_user_registration_keeps_the_state_out_of_git(project):
    project.cli("init", "--user")
    project.start("false")
    assert project.git("status", "--short") == ""
