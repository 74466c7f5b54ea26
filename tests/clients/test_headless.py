"""The drivers read streams that the real clients printed against a scripted model."""

import json
import tomllib
from pathlib import Path

import pytest

from wrought_tui.clients.allow_list import list_prefixes
from wrought_tui.clients.claude import headless as claude
from wrought_tui.clients.driver import TurnRequest
from wrought_tui.clients.registry import find_driver
from wrought_tui.errors import UserError
from wrought_tui.runner.worker.credentials import withhold_secrets
from wrought_tui.task.spec import Launch

STREAMS = Path(__file__).parents[1] / "fixtures/streams"
NOISE = [
    *(b"", b"Loaded cached credentials.", b"\xff\xfe", b"[1]", b"null", b'{"type": "resu'),
    *(b'{"type": "news"}', b'{"type": ["result"]}', b'{"type": "assistant", "message": 1}'),
    b'{"type": "item.completed", "item": {"type": "news"}}',
]
BYPASSES = ("dangerous", "bypass", "yolo", "danger-full-access", "full-auto")

on_every_client = pytest.mark.parametrize("client", ["claude", "codex", "gemini"])


def build(client, *agent_args, conversation="", scratch=Path("scratch")):
    launch = Launch(client=client, agent_args=agent_args)
    return find_driver(client)(TurnRequest(launch, ("pytest -q",), scratch, conversation))


def load(stream):
    return (STREAMS / f"{stream}.jsonl").read_bytes().splitlines()


def play(stream, lines=None):
    driver = build(stream.partition("-")[0])
    events = [event for line in lines or load(stream) for event in driver.read_lines(line)]
    return driver, [*events, *driver.flush()]


@pytest.mark.parametrize(
    ("stream", "code", "ending", "words"),
    [
        ("claude-edit-and-denials", 0, "done", "Changed add."),
        ("claude-resume", 0, "done", "Second try."),
        ("claude-retry", 0, "done", "ok"),
        ("claude-budget", 1, "budget", "Reached maximum budget"),
        ("claude-sigint", 0, "crash", ""),
        ("claude-usage-limit", 1, "limit", "You've hit your limit"),
        ("codex-edit-and-denials", 0, "done", "Changed add."),
        ("codex-resume", 0, "done", "Second try."),
        ("codex-retry", 1, "limit", "exceeded retry limit"),
        ("codex-usage-limit", 1, "limit", "You’ve hit your usage limit"),
        ("gemini-edit-and-denials", 0, "done", "Changed add."),
        ("gemini-resume", 0, "done", "Second try."),
        ("gemini-quota", 173, "limit", "[API Error: You have exhausted your daily quota"),
        ("claude-turn-limit", 1, "done", "Looking."),
        ("gemini-turn-limit", 53, "done", ""),
        ("claude-context-full", 1, "full", "Prompt is too long"),
        ("codex-context-full", 1, "full", "Codex ran out of room"),
        ("gemini-context-full", 144, "full", "[API Error: The input token count"),
        ("gemini-overflow", 0, "full", "it ended with no reply"),
        ("claude-no-credit", 1, "billing", "Credit balance is too low"),
        ("claude-402", 1, "billing", "API Error: 402"),
        ("codex-no-credit", 1, "billing", "Quota exceeded"),
        ("gemini-no-billing", 147, "billing", "[API Error: This API method requires billing"),
        ("gemini-no-credit", 173, "billing", "[API Error: Your prepayment credits"),
    ],
)
def test_a_turn_is_judged_by_its_last_event(stream, code, ending, words):
    driver, _ = play(stream)
    outcome = driver.judge(code, "")
    assert outcome.ending == ending
    assert outcome.text == words if ending == "done" else outcome.text.startswith(words)
    assert driver.conversation
    assert driver.conversation.encode() in load(stream)[0]


@pytest.mark.parametrize(
    ("stream", "usage"),
    [
        ("claude-edit-and-denials", (600, 120, 0.0048)),
        ("claude-resume", (700, 140, 0.0056)),
        ("claude-usage-limit", (0, 0, 0)),
        ("codex-edit-and-denials", (600, 120, None)),
        ("codex-resume", (800, 160, None)),
        ("gemini-edit-and-denials", (600, 120, None)),
        ("gemini-resume", (100, 20, None)),
    ],
)
def test_usage_is_read_and_only_claude_has_a_cost(stream, usage):
    found = play(stream)[0].usage
    assert (found.input_tokens, found.output_tokens, found.cost_usd) == pytest.approx(usage)


@pytest.mark.parametrize(
    ("stream", "denied"),
    [
        ("claude-edit-and-denials", ['python -c "print(1)"', "/home/user/outside.txt"]),
        ("claude-sigint", []),
        ("codex-edit-and-denials", ["touch z"]),
        (
            "gemini-edit-and-denials",
            ['python -c "print(1)"', "pytest -q; touch chained", "/home/user/outside.txt"],
        ),
    ],
)
def test_a_denial_is_told_from_a_failure_and_from_an_interrupt(stream, denied):
    _, events = play(stream)
    calls = {event.call_id: event.text for event in events if event.kind == "call"}
    assert [calls[event.call_id] for event in events if event.kind == "denial"] == denied


def test_claudes_reset_time_is_in_its_stream():
    assert play("claude-usage-limit")[0].judge(1, "").resets_at == 1798203695


@pytest.mark.parametrize(
    ("stream", "used", "resets_at"),
    [
        ("codex-usage-limit", (100.0, 40.0), 1000),
        ("codex-usage-limit", (100.0, 100.0), 2000),
        ("codex-usage-limit", (10.0, 100.0), 2000),
        ("codex-usage-limit", (98.0, 40.0), 1000),
        ("codex-usage-limit", (40.0, 98.0), 2000),
        ("codex-retry", (10.0, 40.0), None),
    ],
)
def test_codexs_reset_time_is_that_of_the_full_window(
    stream, used, resets_at, tmp_path, monkeypatch
):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    driver, _ = play(stream)
    assert driver.judge(1, "").resets_at is None
    limits = {
        "primary": {"used_percent": used[0], "resets_at": 1000},
        "secondary": {"used_percent": used[1], "resets_at": 2000},
    }
    path = tmp_path / f"sessions/2026/01/02/rollout-2026-{driver.conversation}.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"payload": {"type": "token_count", "rate_limits": limits}}))
    assert driver.judge(1, "").resets_at == resets_at


@pytest.mark.parametrize(
    ("stderr", "resets_at"),
    [
        ("  retryDelayMs: 90000,", 1090),
        ("  retryDelayMs: 1500.25,", 1001.5),
        ("  retryDelayMs: undefined,", None),
    ],
)
def test_geminis_delay_is_in_its_stderr(stderr, resets_at, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000)
    assert play("gemini-quota")[0].judge(173, stderr).resets_at == resets_at


@pytest.mark.parametrize(
    ("code", "ending"), [(41, "login"), (145, "login"), (173, "limit"), (1, "crash")]
)
def test_geminis_exit_code_says_what_its_message_leaves_out(code, ending):
    failure = b'{"type": "result", "status": "error", "error": {"message": "[API Error: no]"}}'
    assert play("gemini", [failure])[0].judge(code, "").ending == ending


@on_every_client
def test_exit_0_with_no_success_event_is_a_crash(client):
    driver, _ = play(client, load(f"{client}-resume")[:-1])
    assert driver.judge(0, "").ending == "crash"


@on_every_client
def test_unknown_and_broken_lines_are_ignored(client):
    stream = f"{client}-edit-and-denials"
    driver, events = play(stream)
    noisy, noisy_events = play(stream, [x for line in load(stream) for x in (line, *NOISE)])
    assert (noisy_events, noisy.usage) == (events, driver.usage)
    assert noisy.judge(0, "") == driver.judge(0, "")


@pytest.mark.parametrize(
    ("commands", "prefixes"),
    [
        (["uv run pytest -q tests/a.py", "uv run pytest -q"], ["uv run pytest"]),
        ([".venv/bin/pytest -x", ""], [".venv/bin/pytest"]),
        (["go test ./...", "npm test -- a"], ["go test", "npm test"]),
        (["node --test a.js", "npm run test -- a"], ["node --test", "npm run test"]),
        (["./a --test b", "go run test a"], ["./a --test b", "go run test a"]),
        (["cd api && cargo test tax 2>&1 | tail"], ["cd api", "cargo test", "tail"]),
        (["sh check.sh 2>&1", "./a > log", "./b &> log"], ["sh check.sh", "./a", "./b"]),
        (["python -c 'a; b'"], ["python -c 'a; b'"]),
        (["test -e fixed", "make test"], ["test -e fixed", "make test"]),
        ([""], []),
    ],
)
def test_only_a_known_runner_may_take_other_arguments(commands, prefixes):
    assert list_prefixes(commands) == prefixes


def test_geminis_policy_allows_only_the_tests(tmp_path):
    build("gemini", scratch=tmp_path).write_files()
    [rule] = tomllib.loads((tmp_path / "policy.toml").read_text())["rule"]
    assert (rule["toolName"], rule["commandPrefix"]) == ("run_shell_command", ["pytest"])
    assert "allowRedirection" not in rule


@pytest.mark.parametrize("conversation", ["", "earlier"])
@pytest.mark.parametrize(
    ("client", "has_sandbox", "mode"),
    [
        ("claude", True, "--permission-mode acceptEdits"),
        ("claude", False, '["Bash(pytest)", "Bash(pytest *)"]}} --permission-mode acceptEdits'),
        ("codex", False, "--sandbox workspace-write"),
        ("gemini", False, "--approval-mode auto_edit"),
    ],
)
def test_no_default_command_bypasses_permissions(
    client, has_sandbox, mode, conversation, monkeypatch
):
    monkeypatch.setattr(claude, "has_sandbox", lambda: has_sandbox)
    argv = build(client, conversation=conversation).build_argv()
    command = " ".join(argv)
    assert mode in command
    assert not [word for word in BYPASSES if word in command.lower()]
    assert not {"-y", "Bash"} & set(argv)


@pytest.mark.parametrize(
    ("client", "flag", "ours"),
    [
        ("claude", "--permission-mode=plan", "acceptEdits"),
        ("codex", "--sandbox=read-only", "workspace-write"),
        ("codex", "-sread-only", "workspace-write"),
        ("codex", "--config=sandbox_mode=read-only", "workspace-write"),
        ("codex", "--approve-for-me", "workspace-write"),
        ("codex", "--approve-for-me", 'approval_policy="never"'),
        ("gemini", "--approval-mode=plan", "auto_edit"),
    ],
)
def test_the_users_mode_replaces_ours(client, flag, ours):
    argv = build(client, flag).build_argv()
    assert flag in argv
    assert ours not in argv


def test_only_the_placeholders_of_claudes_sandbox_are_removed(tmp_path):
    kept = {".gitkeep": ("", 0o644), ".env": ("A=1", 0o444), "empty": ("", 0o444)}
    litter = dict.fromkeys([".bashrc", ".claude/settings.json"], ("", 0o444))
    (tmp_path / ".claude").mkdir()
    for name, (content, mode) in (kept | litter).items():
        (tmp_path / name).write_text(content)
        (tmp_path / name).chmod(mode)
    find_driver("claude").remove_litter(tmp_path)
    assert {path.name for path in tmp_path.rglob("*")} == {".claude", *kept}


SECRETS = (
    *("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "PROXY_KEY", "SHOP_TOKEN"),
    *("GH_TOKEN", "NPM_TOKEN", "AWS_SECRET_ACCESS_KEY", "GOOGLE_APPLICATION_CREDENTIALS"),
    "SSH_AUTH_SOCK",
)
AWS, GOOGLE = SECRETS[-3:-1]


@pytest.mark.parametrize(
    ("client", "settings", "own"),
    [
        ("claude", "", {"ANTHROPIC_API_KEY"}),
        ("claude", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}', {"ANTHROPIC_API_KEY", AWS}),
        ("claude", '{"env": {"CLAUDE_CODE_USE_VERTEX": "1"}}', {"ANTHROPIC_API_KEY", GOOGLE}),
        ("codex", '# env_key = "GH_TOKEN"\nenv_key = "PROXY_KEY"', {"OPENAI_API_KEY", "PROXY_KEY"}),
        ("codex", 'env_http_headers = { X = "PROXY_KEY" }', {"OPENAI_API_KEY", "PROXY_KEY"}),
        ("codex", 'model_provider = "amazon-bedrock"', {"OPENAI_API_KEY", AWS}),
        ("gemini", "", {"GEMINI_API_KEY"}),
        (
            "gemini",
            '// Mine\n{"security": {"auth": {"selectedType": "vertex-ai"}}}',
            {"GEMINI_API_KEY", GOOGLE},
        ),
        ("", "", set(SECRETS[:5])),
    ],
)
def test_an_agent_gets_only_its_clients_secrets_and_the_allowed_ones(client, settings, own, home):
    (home / f".{client}").mkdir(exist_ok=True)
    name = "config.toml" if client == "codex" else "settings.json"
    (home / f".{client}" / name).write_text(settings)
    always = {"LANG": "C", "HTTPS_PROXY": "http://me:made-up@proxy", "DB_PASSWORD": "made-up"}
    environ = dict.fromkeys(SECRETS, "made-up-value") | always
    assert withhold_secrets(environ, build(client), ("DB_PASSWORD",)).keys() == own | always.keys()


@pytest.mark.parametrize("in_file", [False, True])
def test_the_users_settings_join_claudes_sandbox(tmp_path, monkeypatch, in_file):
    monkeypatch.setattr(claude, "has_sandbox", lambda: True)
    sandbox = {"enabled": False, "filesystem": {"allowWrite": ["~/data"]}}
    given = json.dumps({"sandbox": sandbox, "permissions": {"deny": ["Read(/keys)"]}})
    (tmp_path / "mine.json").write_text(given)
    flags = [f"--settings={tmp_path}/mine.json"] if in_file else ["--settings", given]
    driver = build("claude", *flags, scratch=tmp_path / "scratch")
    driver.write_files()
    argv = driver.build_argv()
    assert " ".join(argv).count("--settings") == 1
    joined = json.loads(Path(argv[argv.index("--settings") + 1]).read_text())
    assert (joined["sandbox"]["enabled"], len(joined["sandbox"]["filesystem"]["allowWrite"])) == (
        True,
        2,
    )
    assert joined["permissions"]["deny"] == [f"Read(/{f'{tmp_path}/' * in_file}keys)"]


def test_settings_that_cannot_be_read_are_refused():
    with pytest.raises(UserError, match="--settings"):
        build("claude", "--settings", "missing.json").describe_mode()


def test_geminis_policy_joins_those_that_the_user_names(home):
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text('{"policyPaths": ["$HOME/rules"]}')
    assert f"--policy {home}/rules --policy scratch/" in " ".join(build("gemini").build_argv())


@pytest.mark.parametrize(("length", "replacement"), [(68, None), (69, "/tmp")])
def test_claudes_temporary_folder_has_room_for_a_socket(monkeypatch, length, replacement):
    monkeypatch.setenv("TMPDIR", "/".ljust(length, "t"))
    assert build("claude").build_variables().get("TMPDIR") == replacement
