"""The ACP driver's rules, with no agent."""

import json
import os
import subprocess
import sys

import pytest

from wrought_tui.clients.acp import headless, opencode
from wrought_tui.clients.acp.permissions import Rights
from wrought_tui.clients.acp.steps import Meter, Steps
from wrought_tui.clients.driver import TurnRequest
from wrought_tui.task.spec import Launch, Usage

COMMANDS = ("python -m pytest -q tests/a.py", "cd sub && sh check.sh 2>&1", 'test "$(cat x)" = 1')


@pytest.fixture
def rights(tmp_path):
    (top := tmp_path / "tree").joinpath("sub/deep").mkdir(parents=True)
    for name, target in {"out": tmp_path, "git": top / ".git", "deep": "sub/deep"}.items():
        (top / name).symlink_to(target)
    return Rights(top, top, COMMANDS)


@pytest.mark.parametrize(
    ("command", "is_granted"),
    [
        *((command, True) for command in COMMANDS),
        ("python -m pytest -k 'a or (b; c)' tests/b.py::test[1] 2>&1", True),
        ("cd sub && python -m pytest", True),
        ("sh check.sh", True),
        (["bash", "-lc", "python -m pytest -x"], True),
        (["python", "-m", "pytest"], True),
        *((f"python -m pytest{rest}", False) for rest in ("; rm x", " && rm x", " | sh", "&rm x")),
        *((f"python -m pytest {rest}", False) for rest in ("$(rm x)", "`rm x`", "<(rm x)", "> x")),
        *((f"python -m pytest{rest}", False) for rest in ("\nrm x", "x", " 'open", " #\nrm x")),
        ("python -m pytest \\'; rm x; \\'", False),
        ("python -m pytest >/dev/null/../x", False),
        ("A=1 python -m pytest", False),
        ("python -c pass", False),
        ("sh check.sh --more", False),
        *((f"cd {to} && python -m pytest", False) for to in ("..", "out", "~", "-", "ou?")),
        *((command, False) for command in ("", ";", 7, [7])),
    ],
)
def test_only_the_tasks_tests_may_run(rights, command, is_granted):
    assert rights.permit({"kind": "execute", "rawInput": {"command": command}}) == is_granted


@pytest.mark.parametrize(
    ("path", "is_granted"),
    [
        *((path, True) for path in ("a.py", "new/a.py", "sub/../a.py", "deep/a", ".gitignore")),
        ("docs/guide.md", True),
        *((path, False) for path in ("../a", "/a", "out/a", "../tree2/a", "~/a", "deep/../../a")),
        *((path, False) for path in (".git", ".GIT/config", "sub/.git/x", "git/config", ".", "\0")),
        *((path, False) for path in (".claude/wrought/loop.json", "docs/capsules/a", "docs")),
        *((path, False) for path in ("opencode.json", ".gemini/settings.json")),
    ],
)
def test_only_the_worktrees_own_files_may_be_edited(rights, path, is_granted):
    inside = [{"path": str(rights.folder / "a.py")}]
    for call in (
        {"locations": [{"path": path}]},
        {"locations": inside, "content": [{"type": "diff", "path": path}]},
        {"locations": inside, "rawInput": {"files": [{"movePath": path}]}},
    ):
        assert rights.permit({"kind": "edit", **call}) == is_granted


@pytest.mark.parametrize(
    ("call", "is_granted"),
    [
        ({"kind": "execute", "title": "python -m pytest"}, True),
        ({"kind": "execute", "title": "python -m pytest", "rawInput": {"command": "rm x"}}, False),
        ({"kind": "execute", "rawInput": {"command": "sh check.sh", "workdir": "/"}}, False),
        ({"kind": "read", "locations": [{"path": "a.py"}]}, True),
        ({"kind": "read", "locations": [{"path": "../a.py"}]}, False),
        ({"kind": "edit", "title": "a.py"}, False),
        ({"kind": "fetch", "locations": [{"path": "a.py"}]}, False),
        ({"title": "python -m pytest"}, False),
    ],
)
def test_other_requests(rights, call, is_granted):
    assert rights.permit(call) == is_granted


@pytest.mark.parametrize(
    ("costs", "is_resumed", "total"),
    [([2, 3], True, 3), ([2, 3], False, 4), ([0.5, 3], True, 4), ([float("nan"), -1], True, 1)],
)
def test_a_sessions_cost_is_counted_once(costs, is_resumed, total):
    meter = Meter()
    for amount in costs:
        meter.read_update({"cost": {"amount": amount, "currency": "USD"}})
    meter.read_update({"cost": {"amount": 500, "currency": "JPY"}})
    assert meter.add_to(Usage(cost_usd=1), is_resumed=is_resumed).cost_usd == total


def test_a_long_message_is_shown_in_parts_that_keep_a_key_whole():
    key = ["-----BEGIN PRIVATE KEY-----\n", *["a" * 63 + "\n"] * 50, "-----END PRIVATE KEY-----\n"]
    steps, lines = Steps(), ["words " * 15 + "\n"] * 100 + key
    chunks = ({"sessionUpdate": "agent_message_chunk", "content": {"text": x}} for x in lines)
    live = [event.text for chunk in chunks for event in steps.read_update(chunk)]
    assert (live, [event.text for event in steps.flush()]) == (
        ["".join(lines[:100])],
        ["".join(key)],
    )
    assert steps.last_words == "".join(lines)


def test_a_handshake_that_hangs_is_a_crash(tmp_path, monkeypatch):
    monkeypatch.setattr(headless, "HANDSHAKE_SECONDS", 0)
    driver = headless.AcpDriver(TurnRequest(Launch(acp="agent"), (), tmp_path))
    with driver.open_stdin("Go.", tmp_path, tmp_path) as stdin:
        assert driver.must_end(is_stopped=False)
        assert json.loads(os.read(stdin, 1000))["method"] == "initialize"
    hint = "it never answered in ACP, so check its flags"
    assert driver.judge(0, "")[:2] == ("crash", f"{hint}: it opened no session in 0 s")


@pytest.mark.parametrize(
    "answer", [{"id": None, "error": {"message": "No"}}, {"id": 1, "error": "No"}]
)
def test_an_error_of_any_form_ends_the_turn(tmp_path, answer):
    driver = headless.AcpDriver(TurnRequest(Launch(acp="agent"), (), tmp_path))
    with driver.open_stdin("Go.", tmp_path, tmp_path):
        list(driver.read_lines(json.dumps({"jsonrpc": "2.0", **answer}).encode()))
    assert driver.outcome[:2] == ("crash", "No")


@pytest.mark.parametrize(
    ("permission", "rules"),
    [
        ("{}", [("*", "ask")]),
        ('"allow"', [("*", "ask")]),
        ('"deny"', [("*", "deny")]),
        ('{"bash": {"*": "allow", "rm *": "deny",}, // Mine\n}', [("*", "ask"), ("rm *", "deny")]),
        ('{"*": "deny", "bash": {"ls": "allow"}}', [("*", "deny"), ("ls", "allow")]),
    ],
)
def test_opencode_asks_unless_a_rule_of_the_users_decides(tmp_path, permission, rules):
    (tmp_path / "opencode.jsonc").write_text(f'{{"permission": {permission}}}')
    given = json.loads(opencode.build_variables(tmp_path)["OPENCODE_PERMISSION"])
    assert list(given["bash*"].items()) == rules


def test_the_sdk_is_not_imported_before_a_turn():
    modules = "wrought_tui.cli.run, wrought_tui.clients.acp.headless"
    code = f"import sys, {modules}; sys.exit('acp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
