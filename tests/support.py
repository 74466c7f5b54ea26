"""A scratch project, driven through the CLI and the hook.

The `spawn` methods start the real executables. The others fork, which is five times as fast.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests import forked
from wrought_tui.system.paths import shipped_folder

BIN = Path(sys.executable).parent
GATE = shipped_folder("hooks") / "gate.sh"
FIXTURES = Path(__file__).parent / "fixtures"
AGENT = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "A"}
_PRINT_ARGUMENTS = Path(__file__).with_name("print_arguments.sh")
# Python reads these as it starts, so a fork would not obey them.
_START_UP_VARIABLES = ("PYTHON", "LANG", "LC_")


def wait_for(condition, what="the condition", seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def answer_of(process):
    """What a spawned hook printed: one JSON object, or {} for nothing."""
    return _read_answer(_finish(process))


def _finish(process):
    out, err = process.communicate(timeout=120)
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def _read_answer(done):
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout) if done.stdout else {}


class Project:
    def __init__(self, root, *, git=True):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self.state_file = self.root / ".claude/wrought-loop-state.json"
        self.capsules = self.root / "docs/capsules"
        self.transcript = None
        if git:
            self.git("init", "-q", "-b", "main")

    @classmethod
    def copy_of(cls, fixture, root):
        shutil.copytree(FIXTURES / fixture, root)
        project = cls(root)
        project.make_native()
        return project

    def make_native(self):
        """As if the release that wrote the private state had done so in this very folder."""
        if (path := self.root / ".claude/wrought/loop.json").exists():
            lock = path.with_name("state.lock").stat()
            birthplace = f"{lock.st_ino}-{lock.st_mtime_ns}"
            path.write_text(json.dumps(json.loads(path.read_text()) | {"birthplace": birthplace}))

    def record_call(self, tool, **arguments):
        """Adds a tool call to the transcript that the hooks' events name."""
        call = {"type": "tool_use", "id": "call", "name": tool, "input": arguments}
        self.transcript = self.root.parent / "transcript.jsonl"
        with self.transcript.open("a") as file:
            print(json.dumps({"type": "assistant", "message": {"content": [call]}}), file=file)

    def write_state_as_agent(self, state):
        """As wrought's skills have it done."""
        path = self.write(".claude/wrought-loop-state.json", json.dumps(state))
        self.record_call("Write", file_path=str(path), content=json.dumps(state))

    def files(self):
        """Every file's content and time, to show that nothing was written."""
        paths = [path for path in self.root.rglob("*") if path.is_file()]
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def git(self, *arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.root, text=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work", "--allow-empty")

    def spawn(self, argv, *, env=None, stdin=subprocess.DEVNULL, cwd=None):
        return subprocess.Popen(
            argv,
            cwd=cwd or self.root,
            env={**os.environ, **(env or {})},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def spawn_cli(self, *arguments, env=None):
        return self.spawn([BIN / "wrought-tui", *map(str, arguments)], env=env)

    def cli(self, *arguments, env=None, code=0):
        """Its stdout and stderr together."""
        env = {**os.environ, **(env or {})}
        done = forked.run(["wrought-tui", *map(str, arguments)], self.root, env)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        assert "a bug in wrought-tui" not in done.stderr
        return done.stdout + done.stderr

    def start(self, verifier, *arguments, preset="test-fix", baseline=False, env=None):
        flags = () if baseline else ("--no-baseline",)
        return self.cli("start", preset, *arguments, "--verifier", verifier, *flags, env=env)

    def _write_event(self, event, cwd, session="A", **fields):
        common = {"hook_event_name": event, "session_id": session, "model": "everyday"}
        common |= {"transcript_path": str(self.transcript)} if self.transcript else {}
        return json.dumps({**common, "cwd": str(cwd or self.root), **fields})

    def spawn_hook(self, event="Stop", *, argv=None, env=None, cwd=None, **fields):
        """A stop goes through the sh gate, and any other event straight to the hook."""
        argv = argv or [GATE if event == "Stop" else BIN / "wrought-tui-hook"]
        reader, writer = os.pipe()
        env = {"CLAUDE_PROJECT_DIR": str(self.root), **(env or {})}
        process = self.spawn(argv, env=env, stdin=reader, cwd=cwd)
        with open(writer, "w") as stdin:
            stdin.write(self._write_event(event, cwd, **fields))
        os.close(reader)
        return process

    def _run_hook(self, event, *, argv=None, env=None, cwd=None, **fields):
        """As `spawn_hook`, to its end. The real gate still decides whether a stop gets through."""
        if argv or any(name.startswith(_START_UP_VARIABLES) for name in env or ()):
            return _finish(self.spawn_hook(event, argv=argv, env=env, cwd=cwd, **fields))
        env = {**os.environ, "CLAUDE_PROJECT_DIR": str(self.root), **(env or {})}
        arguments = []
        if event == "Stop":
            gate = _finish(self.spawn([GATE, "stop", "", "", _PRINT_ARGUMENTS], env=env, cwd=cwd))
            if "wrought_tui.hook" not in (words := gate.stdout.split("\0")):
                return gate
            arguments = words[words.index("wrought_tui.hook") + 1 : -1]
        stdin = self._write_event(event, cwd, **fields)
        return forked.run(["wrought-tui-hook", *arguments], cwd or self.root, env, stdin)

    def spawn_stop(self, message="Done.", **fields):
        return self.spawn_hook(last_assistant_message=message, **fields)

    def stop(self, message="Done.", **fields):
        return self.hook("Stop", last_assistant_message=message, **fields)

    def hook(self, event, **fields):
        return _read_answer(self._run_hook(event, **fields))

    def prompt(self, text="go on", **fields):
        """What joins the prompt."""
        answer = self.hook("UserPromptSubmit", prompt=text, **fields)
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def wake(self, **fields):
        """What wakes the session, or ""."""
        done = self._run_hook("FileChanged", **fields)
        assert done.returncode == (2 if done.stderr else 0)
        return done.stderr

    def reach_redline(self, verifier="echo 'error: 904 != 905'; test -e fixed", *arguments):
        self.start(verifier, "--max-iterations", 2, *arguments)
        self.stop("First try.")
        self.stop("Second try.")
        if "--wait" not in arguments:
            self.stop("The test looks right.")
        assert self.state["status"] == "redline"

    def approve(self, command="echo Round half up.", code=0):
        flags = ("--oracle-checked", "--model", "strong", "--command", command)
        return self.cli("approve", *flags, code=code)

    def pid_in(self, name):
        """Waits for a process to write its pid to this file."""
        path = self.root / name
        return int(wait_for(lambda: path.exists() and path.read_text().strip(), name))

    @property
    def state(self):
        return json.loads(self.state_file.read_text())

    def edit_state(self, **changes):
        self.state_file.write_text(json.dumps(self.state | changes))

    def loops(self):
        return json.loads(self.cli("status", "--json"))["loops"]

    def status(self):
        return self.loops()[0]
