"""`land --pr` publishes one tested commit, and checks what it can before it pushes."""

import os
from pathlib import Path

import pytest

from tests.runner.test_land import describe_checkout

GH = """#!/bin/sh
printf '%s\\n' "$@" > "$HOME/gh-arguments"; cat > "$HOME/gh-body"
echo https://example.invalid/shop/pull/1
"""


def test_a_pull_request_gets_the_tested_commit_and_the_report(night, tmp_path):
    night.add("vat")
    night.run()
    night.write("../bin/gh", GH).chmod(0o755)
    env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    assert "needs a remote" in night.cli("land", "--pr", env=env, code=1)
    night.git("init", "-q", "--bare", "../remote")
    night.git("remote", "add", "origin", "../remote")
    night.git("push", "-q", "origin", "wrought/vat")
    before = describe_checkout(night)
    assert "pull/1" in night.cli("land", "--pr", env=env)

    assert describe_checkout(night) == before
    assert night.git("-C", "../remote", "rev-parse", "wrought/vat~1") == before[0]
    assert (Path.home() / "gh-arguments").read_text().split("\n")[:-1] == [
        *("pr", "create", "--head", "wrought/vat", "--base", "main"),
        *("--title", "Fix vat", "--body-file", "-"),
    ]
    assert "## Proof" in (Path.home() / "gh-body").read_text()


@pytest.mark.parametrize("fetched", [True, False])
def test_a_pull_request_never_overwrites_the_commits_of_others(night, tmp_path, fetched):
    night.add("vat")
    night.run()
    night.write("../bin/gh", GH).chmod(0o755)
    night.git("init", "-q", "--bare", "../remote")
    night.git("remote", "add", "origin", "../remote")
    night.git("push", "-q", "origin", "main")
    theirs = night.git("commit-tree", "-p", "HEAD", "-m", "Theirs", "HEAD^{tree}").strip()
    night.git(
        "push", "-q", "origin" if fetched else "../remote", f"{theirs}:refs/heads/wrought/vat"
    )
    env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    assert "could not push" in night.cli("land", "--pr", env=env, code=1)
    assert night.git("-C", "../remote", "rev-parse", "wrought/vat").strip() == theirs
