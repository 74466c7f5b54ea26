"""`init` and `init --remove`."""

import json
import subprocess

import pytest
from click.testing import CliRunner

from wrought_tui import __version__
from wrought_tui.cli import setup as commands
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.install import hooks
from wrought_tui.system import paths
from wrought_tui.system.paths import shipped_folder

LOCAL = ".claude/settings.local.json"
CAP = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"
THEIRS = {"type": "command", "command": "notify-send done"}
WROUGHTS = {"type": "command", "command": 'bash "$CLAUDE_PROJECT_DIR/.claude/hooks/stop-hook.sh"'}


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path.resolve() / "a b/ü"
    root.mkdir(parents=True)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    monkeypatch.chdir(root)
    return root


def init(*flags):
    """What it printed, or the text of the problem."""
    result = CliRunner().invoke(commands.init, flags)
    return result.output + str(result.exception or "")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


def with_stop_hooks(*entries):
    return {"hooks": {"Stop": [{"hooks": [entry]} for entry in entries]}}


def stop_hooks(path, event="Stop"):
    return list(hooks.list_entries(json.loads(path.read_text()), event))


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("client", "file", "event", "timeout"),
    [
        ("claude", LOCAL, "Stop", 86_400),
        ("codex", ".codex/hooks.json", "Stop", 86_400),
        ("gemini", ".gemini/settings.json", "AfterAgent", 86_400_000),
    ],
)
def test_init_twice_registers_once_and_remove_leaves_no_trace(
    project, client, file, event, timeout
):
    before = snapshot(project)
    assert "trust" in init("--client", client)
    once = snapshot(project)
    init("--client", client)
    assert snapshot(project) == once
    assert [entry["timeout"] for entry in stop_hooks(project / file, event)] == [timeout]
    init("--client", client, "--remove")
    assert snapshot(project) == before


def test_git_sees_neither_the_set_up_nor_the_state(project):
    for client in CLIENTS:
        init("--client", client)
    init("--client", "codex", "--remove")
    write(project / ".claude/wrought-loop-state.json", {})
    write(project / ".claude/wrought/loop.json", {})
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


@pytest.mark.parametrize(
    "original",
    [
        b"",
        b'{"hooks": {"Stop": []}, "env": {}}',
        b'{"hooks": null}',
        json.dumps(with_stop_hooks(THEIRS), indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
        '{"env": {"NAME": "Zoë \\ud83d"}}'.encode("utf-16"),
    ],
)
def test_remove_restores_the_very_bytes(project, original):
    path = write(project / LOCAL, original)
    init()
    init()
    assert stop_hooks(path)
    init("--remove")
    assert path.read_bytes() == original


def test_remove_keeps_what_others_have_added_since(project):
    path = write(project / LOCAL, with_stop_hooks(THEIRS))
    init()
    assert stop_hooks(path)[0] == THEIRS
    write(path, json.loads(path.read_text()) | {"model": "opus"})
    init("--remove")
    assert json.loads(path.read_text()) == with_stop_hooks(THEIRS) | {"model": "opus"}


def test_user_settings_that_are_a_link_stay_one(project, home):
    dotfile = write(home / "dotfiles/claude.json", {"model": "opus"})
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(dotfile)
    before = snapshot(project)
    init("--user")
    assert stop_hooks(dotfile)
    assert (home / ".claude/skills/wrought-debug/SKILL.md").exists()
    assert snapshot(project) == before
    init("--user", "--remove")
    assert (home / ".claude/settings.json").is_symlink()
    assert json.loads(dotfile.read_text()) == {"model": "opus"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{\n  "model": "opus",\n  oops\n}', "line 3"),
        (b"{\n  // mine\n}", "a comment"),
        (b"[]", "a JSON object"),
        (b'{"hooks": {"Stop": "x"}}', '"hooks.Stop" must be a list'),
    ],
)
def test_settings_that_dont_parse_are_left_untouched(project, text, cause):
    write(project / LOCAL, text)
    before = snapshot(project)
    assert cause in init()
    assert cause in init("--remove")
    assert snapshot(project) == before


def test_the_block_cap_is_raised_unless_the_user_has_set_it(project):
    init()
    assert json.loads((project / LOCAL).read_text())["env"] == {CAP: "50"}
    init("--remove")
    write(project / ".claude/settings.json", {"env": {CAP: "9"}})
    init()
    assert "env" not in json.loads((project / LOCAL).read_text())


def test_wroughts_hook_is_replaced_only_when_asked_and_comes_back(project):
    shared = write(project / ".claude/settings.json", with_stop_hooks(WROUGHTS, THEIRS))
    write(project / ".claude/hooks/stop-hook.sh", b"cat .claude/wrought-loop-state.json")
    before = snapshot(project)
    assert "--yes" in init()
    assert snapshot(project) == before
    init("--yes")
    assert stop_hooks(shared) == [THEIRS]
    init("--remove")
    assert snapshot(project) == before


def test_another_script_of_the_same_name_is_not_wroughts(project):
    shared = write(project / ".claude/settings.json", with_stop_hooks(WROUGHTS))
    write(project / ".claude/hooks/stop-hook.sh", b"echo something else")
    init("--yes")
    assert stop_hooks(shared) == [WROUGHTS]


def test_a_skill_whose_name_is_taken_is_skipped(project):
    theirs = write(project / ".claude/skills/wrought-rca-fix/SKILL.md", b"theirs")
    assert "Skipped the skill wrought-rca-fix" in init()
    assert len(list(project.glob(".claude/skills/*/SKILL.md"))) == 7
    init("--remove")
    assert list(project.glob(".claude/skills/*/SKILL.md")) == [theirs]
    assert theirs.read_text() == "theirs"


@pytest.mark.parametrize("client", CLIENTS)
def test_skills_name_the_program_and_wait_where_nothing_can_wake(project, client):
    init("--client", client)
    skill = (project / f".{client}/skills/wrought-test-fix/SKILL.md").read_text()
    assert ("start test-fix --wait" in skill) is (client != "claude")
    assert "/bin/wrought-tui" in skill
    assert "~/.local" not in skill


def test_no_skill_pins_a_model_or_splices_its_arguments():
    for path in shipped_folder("hooks").glob("skills/*/SKILL.md"):
        assert "\nmodel:" not in path.read_text()
        assert "$ARGUMENTS" not in path.read_text()


def test_the_plugin_registers_what_init_does():
    entries = hooks.build_entries(CLIENTS["claude"], "plugin")
    expected = {"hooks": {event: [{"hooks": [entry]}] for event, entry in entries.items()}}
    assert json.loads((shipped_folder("hooks") / "hooks.json").read_text()) == expected


def test_the_plugin_has_the_programs_version():
    manifest = shipped_folder("hooks").parent / ".claude-plugin/plugin.json"
    assert json.loads(manifest.read_text())["version"] == __version__


@pytest.mark.parametrize("client", CLIENTS.values())
def test_a_missing_gate_never_blocks_and_says_so_at_a_stop(client, monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "gate_path", lambda: tmp_path / "it's gone/gate.sh")
    for event, entry in hooks.build_entries(client, "project").items():
        printed = subprocess.check_output(["/bin/sh", "-c", entry["command"]], env={})
        expected = ["systemMessage"] if event == hooks.stop_event(client) else []
        assert list(json.loads(printed or "{}")) == expected


def test_the_home_folder_is_no_project(home):
    assert "init --user" in init("--project", str(home))
    assert not (home / ".claude").exists()


def test_remove_says_which_clients_remain(project):
    init()
    init("--client", "codex")
    assert "Add --client codex" in init("--remove")
    assert "Add --client" not in init("--remove", "--client", "codex")
