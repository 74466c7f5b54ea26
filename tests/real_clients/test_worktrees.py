"""A linked worktree gets the hooks, or the operator is told what is missing."""

import json

import pytest

from tests.real_clients import vendors
from tests.real_clients.script import FIX, START, on_every_client

pytestmark = pytest.mark.real_client


def add_worktree(rig):
    worktree = rig.folder / "my branch"
    rig.run("git", "add", "check.sh")
    rig.run("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "a")
    rig.run("git", "worktree", "add", "-q", "-b", "branch", str(worktree))
    if rig.client == "gemini":
        trusted = rig.home / ".gemini/trustedFolders.json"
        vendors.write(trusted, json.loads(trusted.read_text()) | {str(worktree): "TRUST_FOLDER"})
    return worktree


def assert_a_loop_passes(rig):
    started = rig.operator(START)
    assert "hook" not in started.stderr
    rig.model.will("First try.", *FIX)
    rig.agent(started.stdout)
    assert rig.results() == ["fail", "pass"]
    assert rig.run("git", "status", "--short").stdout == "?? fixed\n"


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_init_in_the_main_checkout_serves_a_worktree(bare):
    worktree = add_worktree(bare)
    bare.operator(f"init --client {bare.client}")
    bare.project = worktree
    assert_a_loop_passes(bare)


@on_every_client
def test_init_in_a_worktree_serves_it(bare):
    bare.project = add_worktree(bare)
    bare.operator(f"init --client {bare.client}")
    assert_a_loop_passes(bare)


@pytest.mark.parametrize("client", ["codex", "gemini"])
def test_a_later_worktree_is_told_the_command_that_mends_it(rig):
    rig.project = add_worktree(rig)
    remedy = f"init --client {rig.client}"
    assert remedy in rig.operator(START).stderr
    rig.agent()
    assert rig.results() == []
    rig.operator("cancel")
    rig.operator(remedy)
    assert_a_loop_passes(rig)
