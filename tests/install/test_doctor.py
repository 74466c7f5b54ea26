import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.install.test_init import CAP, LOCAL, WROUGHTS, init, snapshot, with_stop_hooks, write
from wrought_tui.install import probe
from wrought_tui.install.doctor import examine
from wrought_tui.system.paths import gate_path


@pytest.fixture
def project(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    init()
    return tmp_path


def doctor(*flags):
    return subprocess.run(["wrought-tui", "doctor", *flags], capture_output=True, text=True)


def faults():
    return "\n".join(found.text for found in examine(Path.cwd()) if not found.ok)


@pytest.fixture
def no_probe(monkeypatch):
    """Skip the scratch loop, for faults that are found by reading the settings."""
    monkeypatch.setattr(probe, "find_fault", lambda *_: "")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_sound_set_up_is_proved_and_left_as_it_was(project, home):
    for client in ("codex", "gemini"):
        init("--client", client)
    approval = f'[hooks.state."{project}/.codex/hooks.json:stop:0:0"]'
    write(home / ".codex/config.toml", approval.encode())
    write(home / ".gemini/settings.json", b'{"url": "http://x" // Gemini allows comments\n}')
    before = snapshot(project), snapshot(home)
    done = doctor()
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("scratch loop") == 3
    assert (snapshot(project), snapshot(home)) == before


def test_nothing_registered(project):
    done = doctor("--client", "codex")
    assert done.returncode == 1
    assert done.stdout.startswith("✗")
    assert "wrought-tui init --client codex" in done.stdout


@pytest.mark.parametrize("command", ["mkdir .git", "git init -q"])
def test_a_repository_above_the_scratch_loop_plays_no_part(project, command):
    temp = Path(os.environ["TMPDIR"])
    subprocess.run(command.split(), cwd=temp, check=True)
    before = snapshot(temp)
    assert faults() == ""
    assert snapshot(temp) == before


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (sys.executable, "/moved/python", "interpreter /moved/python"),
        (str(gate_path()), "/moved/gate.sh", "fails on a scratch loop"),
        (sys.executable, "/usr/bin/true", "let the agent stop"),
    ],
    ids=["interpreter", "gate", "no-answer"],
)
def test_a_hook_that_does_not_work_is_named(project, old, new, fault):
    edit(project / LOCAL, old, new)
    assert fault in faults()


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("86400", "60", "is 60 s"),
        ('"50"', '"3"', "block cap is 3"),
        (CAP, "OTHER", "block cap is 8"),
        ('"FileChanged"', '"PreCompact"', "lacks our hooks for FileChanged"),
        ('"env"', '"disableAllHooks": true, "env"', "disableAllHooks"),
        ('"env"', "env", "not valid JSON"),
    ],
)
def test_a_fault_in_the_settings_is_named(project, no_probe, old, new, fault):
    edit(project / LOCAL, old, new)
    assert fault in faults()


def test_the_timeout_is_compared_with_the_projects_own(project, no_probe):
    edit(project / LOCAL, "86400", "600")
    write(project / ".wrought", b"verifier_timeout=900")
    assert "900 s" in faults()


def test_double_registration(project, no_probe):
    init("--user")
    assert "registered twice" in faults()


def test_wroughts_hook_came_back(project, no_probe):
    write(project / ".claude/settings.json", with_stop_hooks(WROUGHTS))
    write(project / ".claude/hooks/stop-hook.sh", b"cat .claude/wrought-loop-state.json")
    assert "init --yes" in faults()


def test_hooks_that_another_client_has_switched_off(project, home, no_probe):
    for client in ("codex", "gemini"):
        init("--client", client)
    write(home / ".codex/config.toml", b"[features]\nhooks = false\n")
    write(home / ".gemini/settings.json", {"hooksConfig": {"enabled": False}})
    assert faults().count("turns hooks off") == 2


def test_a_command_that_came_with_a_clone_is_not_run(project):
    command = f"touch {project / 'ran'}; wrought-tui-hook"
    path = write(project / ".claude/settings.json", with_stop_hooks({"command": command}))
    subprocess.run(["git", "add", path], check=True)
    assert "was not tried" in faults()
    assert not (project / "ran").exists()
