import subprocess
import sys

import pytest

from tests.install.test_init import CAP, LOCAL, WROUGHTS, init, snapshot, with_stop_hooks, write
from wrought_tui.system.paths import gate_path


@pytest.fixture
def project(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    init()
    return tmp_path


def doctor(*flags):
    return subprocess.run(["wrought-tui", "doctor", *flags], capture_output=True, text=True)


def faults(*flags):
    done = doctor(*flags)
    assert done.returncode == 1
    return "\n".join(line for line in done.stdout.splitlines() if line.startswith("✗"))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_sound_set_up_is_proved_and_left_as_it_was(project, home):
    init("--client", "gemini")
    write(home / ".gemini/settings.json", b'{"url": "http://x" // Gemini allows comments\n}')
    before = snapshot(project), snapshot(home)
    done = doctor()
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("scratch loop") == 2
    assert (snapshot(project), snapshot(home)) == before


def test_nothing_registered(project):
    assert "wrought-tui init --client codex" in faults("--client", "codex")


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (sys.executable, "/moved/python", "interpreter /moved/python"),
        (str(gate_path()), "/moved/gate.sh", "fails on a scratch loop"),
        (sys.executable, "/usr/bin/true", "let the agent stop"),
        ("86400", "60", "is 60 s"),
        ('"50"', '"3"', "block cap is 3"),
        (CAP, "OTHER", "block cap is 8"),
        ('"FileChanged"', '"PreCompact"', "lacks our hooks for FileChanged"),
        ('"env"', '"disableAllHooks": true, "env"', "disableAllHooks"),
        ('"env"', "env", "not valid JSON"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_fault_in_the_settings_is_named(project, old, new, fault):
    edit(project / LOCAL, old, new)
    assert fault in faults()


def test_the_timeout_is_compared_with_the_projects_own(project):
    edit(project / LOCAL, "86400", "600")
    write(project / ".wrought", b"verifier_timeout=900")
    assert "900 s" in faults()


def test_double_registration(project):
    init("--user")
    assert "registered twice" in faults()


def test_wroughts_hook_came_back(project):
    write(project / ".claude/settings.json", with_stop_hooks(WROUGHTS))
    write(project / ".claude/hooks/stop-hook.sh", b"cat .claude/wrought-loop-state.json")
    assert "init --yes" in faults()


def test_hooks_that_another_client_has_switched_off(project, home):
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
