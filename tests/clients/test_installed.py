import json

import pytest

from wrought_tui.clients.registry import CLIENTS

CLAUDE = CLIENTS["claude"].setup


def write(path, content=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def stop_hook(command):
    return {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}


@pytest.mark.parametrize(
    ("client", "place"),
    [
        ("claude", ".claude/skills/review/SKILL.md"),
        ("claude", ".claude/commands/review.md"),
        ("codex", ".agents/skills/review/SKILL.md"),
        ("gemini", ".gemini/skills/review/SKILL.md"),
    ],
)
def test_a_skill_is_found_in_the_project_or_at_home(client, place, tmp_path, home):
    for folder in (tmp_path, home):
        assert not CLIENTS[client].setup.has_skill(tmp_path, "review")
        write(folder / place)
        assert CLIENTS[client].setup.has_skill(tmp_path, "review")
        (folder / place).unlink()


@pytest.mark.parametrize("enabled", [True, False])
def test_only_an_enabled_plugin_counts(enabled, tmp_path, home):
    plugin = home / "plugin"
    write(plugin / "skills/review/SKILL.md")
    write(plugin / "hooks/hooks.json", stop_hook("bash ${CLAUDE_PLUGIN_ROOT}/stop.sh"))
    write(plugin / "stop.sh", 'ls "$HOME/.claude/cooking"')
    installed = {"plugins": {"kit@shop": [{"installPath": str(plugin)}]}}
    write(home / ".claude/plugins/installed_plugins.json", installed)
    write(home / ".claude/settings.json", {"enabledPlugins": {"kit@shop": enabled}})
    assert CLAUDE.has_skill(tmp_path, "review") is enabled
    assert CLAUDE.has_cook_hook(tmp_path) is enabled


@pytest.mark.parametrize(
    ("command", "cooks"),
    [
        ("~/.claude/hooks/cooking-stop-hook.sh", True),
        ('bash "$CLAUDE_PROJECT_DIR/my hooks/stop.sh"', True),
        ("notify-send cookies", False),
        ("exec /bin/sh '/home/a b/cooking/hooks/gate.sh' stop claude user /cooking/python", False),
        ("echo 'unclosed", False),
    ],
)
def test_a_cooking_hook_is_known_by_its_name_or_its_script(command, cooks, tmp_path):
    write(tmp_path / "my hooks/stop.sh", "ls ~/.claude/cooking")
    write(tmp_path / ".claude/settings.json", stop_hook(command))
    assert CLAUDE.has_cook_hook(tmp_path) is cooks
