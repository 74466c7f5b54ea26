"""What is said about a client that fails, or that is too old to launch."""

import pytest

from wrought_tui.clients import versions
from wrought_tui.clients.driver import TurnRequest, classify_failure
from wrought_tui.clients.registry import find_driver
from wrought_tui.errors import UserError
from wrought_tui.runner.queue.launch import require_client
from wrought_tui.task.spec import Launch

CLAP = "\n\nUsage: codex exec [OPTIONS]\n       codex exec <COMMAND>\n\n"
YARGS = "\nUsage: gemini [options]\n\nGemini CLI - Defaults to interactive mode.\n\nOptions:\n  -h"


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", ""])
@pytest.mark.parametrize(
    ("before", "cause", "after"),
    [
        ("WARNING: no aliases\n", "error: a clash", f"{CLAP}For more information, try '--help'."),
        ("", "Unknown argument: verbos", YARGS),
        ("", "error: unknown option '--verbos'", "\n(Did you mean --verbose?)"),
        ("Loading.\nusage: agent [-h]\n", "agent: error: unrecognized arguments: -x", ""),
        ("", "sed: invalid option -- 'k'", "\nTry 'sed --help' for more information."),
        ("", "TypeError: x is null", "\n    at main (a.js:1:1) {\n  code: 1\n}\n\nNode.js v22.1.0"),
        ('Traceback (most recent call last):\n  File "a.py"\n', "KeyError: 'a'", ""),
        ("ERROR: an old complaint\n", "out of memory", "\n"),
        ("", "usage: agent FILE", ""),
    ],
)
def test_a_crash_shows_its_cause(client, before, cause, after, tmp_path):
    driver = find_driver(client)(TurnRequest(Launch(client=client), (), tmp_path))
    outcome = driver.judge(2, before + cause + after)
    assert (outcome.ending, outcome.text.removeprefix("exit 2: ")) == ("crash", cause)


@pytest.mark.parametrize(
    ("cause", "ending"),
    [
        ("You exceeded your current quota, please check your plan and billing details.", "limit"),
        ("Quota exceeded for quota metric 'Requests per minute'", "limit"),
        ("You've hit your usage limit. Purchase more credits or try again at 9.", "limit"),
        ("Your workspace is out of credits. Add credits to continue.", "billing"),
        ("unexpected status 402 Payment Required", "billing"),
        ("SyntaxError at line 402", "crash"),
        ("context deadline exceeded", "crash"),
    ],
)
def test_only_a_limit_that_passes_is_waited_out(cause, ending):
    assert classify_failure(cause).ending == ending


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    def install(client, script):
        (tmp_path / client).write_text(f'#!/bin/sh\necho "$@" >>"$0.calls"\n{script}\n')
        (tmp_path / client).chmod(0o755)
        return Launch(client=client)

    return install


@pytest.mark.parametrize(
    ("client", "printed", "words"),
    [
        ("claude", "2.1.99 (Claude Code)", "Claude Code 2.1.99 is too old: `run` needs 2.1.277"),
        ("codex", "mise 2026.1.1\ncodex-cli 0.99.0-alpha.1", "0.99.0 is too old"),
        ("gemini", "0.40.1", "0.40.1 is too old: `run` needs 0.41.0"),
    ],
)
def test_an_old_client_is_named_with_the_version_needed(install, client, printed, words):
    with pytest.raises(UserError, match=words):
        require_client(install(client, f"echo '{printed}'"))


@pytest.mark.parametrize(
    "script",
    [
        *("echo 2.1.277", "echo 10.0.0", "echo 0.0.0", "echo nightly", r"printf '\377'"),
        *("echo 1.0.0; exit 1", "exec sleep 600"),
    ],
)
def test_a_new_or_unreadable_version_is_no_refusal(install, script, tmp_path, monkeypatch):
    if "sleep" in script:
        monkeypatch.setattr(versions, "_TIMEOUT", 1)
    require_client(install("claude", script))
    assert (tmp_path / "claude.calls").read_text() == "--version\n"
