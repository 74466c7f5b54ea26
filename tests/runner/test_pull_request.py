"""`land --pr` publishes one tested commit, and checks what it can before it pushes."""

import os
from pathlib import Path

import pytest

from tests.runner.test_commit_message import make_task
from tests.runner.test_land import describe_checkout
from wrought_tui.git.remotes import Repository, find_route, parse_address
from wrought_tui.loop.state import Loop
from wrought_tui.views.pull_request import LONGEST_BODY, fill_template, write_pull_request
from wrought_tui.views.status import LoopView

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
    night.git("push", "-q", "origin", "main", "wrought/vat")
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


@pytest.mark.parametrize(
    ("url", "is_ssh"),
    [
        ("https://me:made-up@hub.test/acme/shop.git", False),
        ("https://hub.test/acme/shop/", False),
        ("git@hub.test:acme/shop.git", True),
        ("ssh://git@hub.test:443/acme/shop", True),
    ],
)
def test_an_address_names_its_repository(url, is_ssh):
    assert parse_address(url) == Repository("hub.test", "acme", "shop", is_ssh)


@pytest.mark.parametrize(
    ("settings", "route"),
    [
        ({}, ("origin", "upstream", "main")),
        ({"remote.origin.gh-resolved": "base"}, ("origin", "origin", "main")),
        ({"remote.pushDefault": "upstream"}, ("upstream", "upstream", "main")),
        (
            {"branch.main.remote": "upstream", "branch.main.merge": "refs/heads/v/2"},
            ("origin", "upstream", "v/2"),
        ),
    ],
)
def test_the_route_follows_gits_and_ghs_settings(night, settings, route):
    for key, value in {
        "remote.origin.url": "../a",
        "remote.upstream.url": "../b",
        **settings,
    }.items():
        night.git("config", key, value)
    assert find_route(night.root) == route


@pytest.mark.parametrize(
    ("template", "body"),
    [
        ("", "WHY|## Proof|PROOF"),
        ("- [ ] I signed", "WHY|- [ ] I signed|## Proof|PROOF"),
        ("## Summary\r\n## Test plan\r\n- [ ] a", "## Summary|WHY|## Test plan|PROOF|- [ ] a"),
        (
            "**Testing**\n# Types of changes\n# Why",
            "**Testing**|PROOF|# Types of changes\n# Why|WHY",
        ),
        ("<!--\n# Summary\n-->\nFixes #1", "WHY|<!--\n# Summary\n-->\nRefs #1|## Proof|PROOF"),
    ],
)
def test_a_template_is_filled_under_its_own_headings(template, body):
    assert fill_template(template, "WHY", "PROOF") == body.replace("|", "\n\n")


def test_a_long_body_is_cut_and_keeps_its_proof():
    task = make_task(proposed_message="Round up\n\n" + "| ` | * | ` |\n" * 4000)
    body = write_pull_request(LoopView(None, Loop(), None, task=task))
    assert LONGEST_BODY * 0.8 < len(body.encode()) <= LONGEST_BODY
    assert "## Proof" in body[-50:]
