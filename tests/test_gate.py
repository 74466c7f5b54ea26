"""The sh gate, in front of a stand-in that prints its arguments and its input."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

GATE = Path(__file__).parent.parent / "hooks/gate.sh"
MIRROR = ".claude/wrought-loop-state.json"
OPEN = ".claude/wrought/open"
STAND_IN = '#!/bin/sh\nread -r payload; printf "%s\\n" "$payload" "$PWD" "$@"\n'


def write(path, text="", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


class Gate:
    def __init__(self, shell, folder, home):
        self.shell, self.home = shell, home
        self.project = folder / 'a "b" \\ ü'
        (self.project / ".git").mkdir(parents=True)
        (self.project / "sub").mkdir()
        self.program = write(folder / "bin/wrought-tui-hook", STAND_IN, 0o755)
        self.state = home / ".local/state/wrought-tui"

    def __call__(self, *arguments, cwd="", **environ):
        # PATH holds only the stand-in, so any other program would fail loudly.
        done = subprocess.run(
            [self.shell, GATE, *arguments],
            cwd=self.project / cwd,
            env={"PATH": str(self.program.parent), "HOME": str(self.home), **environ},
            input="payload\n",
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0
        assert not done.stderr or "systemMessage" in done.stdout
        return done.stdout.splitlines()


@pytest.fixture(params=["sh", "bash"])
def gate(request, tmp_path, home):
    return Gate(shutil.which(request.param), tmp_path.resolve(), home)


@pytest.mark.parametrize("kind", ["stop", "prompt", "tool", "other"])
def test_with_no_loop_nothing_starts(gate, kind):
    assert gate(kind) == []


def test_python_gets_the_input_the_folder_and_the_project(gate):
    write(gate.project / OPEN)
    assert gate("stop", "codex", "user", cwd="sub") == [
        *("payload", str(gate.project / "sub")),
        *("--client", "codex", "--as", "user", "--project", str(gate.project)),
    ]


def test_the_launch_folder_counts_wherever_the_agent_went(gate, home):
    write(gate.project / OPEN)
    (home / "link").symlink_to(gate.project / "sub")
    assert gate(cwd=home, CLAUDE_PROJECT_DIR=str(home / "link"))[-1] == str(gate.project)


def test_a_nested_worktree_never_meets_its_parents_loop(gate):
    write(gate.project / OPEN)
    write(gate.project / "sub/.git", "gitdir: elsewhere")
    assert gate(cwd="sub") == []


def test_tool_events_have_a_flag_of_their_own(gate):
    write(gate.project / OPEN)
    write(gate.project / MIRROR, '{"active": true}')
    assert not gate("tool")
    (gate.project / OPEN).rename(gate.project / ".claude/wrought/tool")
    assert gate("tool")
    assert not gate("prompt")


def test_only_claude_codes_other_sessions_are_spared(gate):
    write(gate.project / OPEN, "mine\n")
    assert gate("stop", "claude", CLAUDE_CODE_SESSION_ID="mine")
    assert gate("stop", "claude")
    assert gate("stop", "codex", CLAUDE_CODE_SESSION_ID="inherited")
    assert not gate("stop", "claude", CLAUDE_CODE_SESSION_ID="other")


def test_a_mirror_that_is_newer_than_the_copy_was_edited(gate):
    copy = write(gate.project / ".claude/wrought/loop.json")
    mirror = write(gate.project / MIRROR, '{"active": true}')
    for path in (copy, mirror):
        os.utime(path, (1000, 1000))
    assert not gate()
    mirror.write_text('{"active": false}')
    assert gate()


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ('{\n  "active": false,\n  "preset": "x"\n}\n', False),
        ('{"active":false}', False),
        ('{"active": false, "history": []}', False),
        ('{"active": true, "note": {"active": false}}', True),
        ('{"note": {"active": false}, "active": true}', True),
        ("", True),
    ],
)
def test_a_mirror_with_no_copy_is_free_only_when_finished(gate, text, starts):
    write(gate.project / MIRROR, text)
    assert bool(gate()) is starts


def test_a_pipe_in_the_mirrors_place_is_left_to_python(gate):
    (gate.project / ".claude").mkdir()
    os.mkfifo(gate.project / MIRROR)
    assert gate()


def test_a_handoff_counts_as_open(gate):
    write(gate.project / ".claude/wrought/handoff.json")
    assert gate("prompt")


def test_an_investigation_counts_only_in_its_project(gate):
    flag = write(gate.state / "flags/1.open", f"mine\n{str(gate.project)[:-1]}\n")
    assert not gate()
    flag.write_text(f"mine\n{gate.project}\n")
    assert gate(cwd="sub") == ["payload", str(gate.project / "sub")]
    assert not gate("tool")
    assert not gate("stop", "claude", CLAUDE_CODE_SESSION_ID="other")


def test_a_cooking_marker_counts_while_its_process_lives(gate, home):
    for dead in ("0", "99999999", "1x"):
        write(home / f".claude/cooking/active-{dead}")
    assert not gate()
    write(home / f".claude/cooking/active-{os.getpid()}")
    assert gate()
    assert gate("prompt")
    assert not gate("tool")


def test_the_recorded_interpreter_comes_before_the_path(gate, home):
    write(gate.project / OPEN)
    python = write(home / "my env/python", STAND_IN, 0o755)
    assert gate("stop", "claude", "project", python)[2:5] == ["-P", "-m", "wrought_tui.hook"]
    python.unlink()
    assert gate("stop", "claude", "project", python)[2] == "--client"


@pytest.mark.parametrize("fault", ["gone", "its interpreter is gone"])
def test_a_missing_program_says_so_and_never_blocks(gate, fault):
    write(gate.project / OPEN)
    gate.program.write_text("#!/moved/python\n")
    if fault == "gone":
        gate.program.unlink()
    [line] = gate()
    assert list(json.loads(line)) == ["systemMessage"]
    assert "pipx install" in line


def test_the_watch_is_set_before_any_loop_exists(gate):
    [line] = gate("watch-CwdChanged", cwd="sub")
    assert json.loads(line)["hookSpecificOutput"] == {
        "hookEventName": "CwdChanged",
        "watchPaths": [str(gate.state / "wake"), str(gate.project / ".claude/wrought/wake")],
    }
    assert gate.state.is_dir()
    assert not (gate.project / ".claude").exists()


def test_a_session_starts_with_the_news_that_the_program_is_missing(gate):
    gate.program.unlink()
    assert "pipx install" in json.loads(gate("watch-SessionStart")[0])["systemMessage"]
