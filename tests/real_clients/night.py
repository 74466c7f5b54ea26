import contextlib
import json
from pathlib import Path

import psutil
import tomlkit

from tests.real_clients import vendors
from tests.real_clients.model import Turn
from tests.real_clients.rig import PATIENCE, wait_for
from wrought_tui.store.queue import Queue

VERIFIER = "sh check.sh"


class Night:
    """A rig with a list of tasks, of which the first is `vat`."""

    def __init__(self, rig):
        self.rig, self.model = rig, rig.model
        self.entries = {"vat": {}}
        self.flags = ["--client", rig.client]
        rig.cleanup.callback(self.end_processes)
        rig.run("git", "config", "user.name", "Operator")
        rig.run("git", "config", "user.email", "operator@example.invalid")
        rig.run("git", "add", "check.sh")
        rig.run("git", "commit", "-qm", "Add a check")
        if rig.client == "gemini":
            # Otherwise it asks a model to choose one, and retries the script's stock reply.
            self.flags += ["--model", "gemini-2.5-pro"]

    def launch(self, *flags):
        path = self.rig.folder / "night.toml"
        path.write_text(tomlkit.dumps({"verifier": VERIFIER, "tasks": self.entries}))
        return self.rig.launch("wrought-tui", "run", str(path), *self.flags, *flags)

    def finish(self, process, code):
        done = self.rig.finish(process, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    def run(self, *flags, code):
        return self.finish(self.launch(*flags), code)

    def tasks(self):
        listed = json.loads(self.rig.operator("status --json").stdout)["tasks"]
        return {task["name"]: task for task in listed}

    def task(self, name="vat"):
        return self.tasks().get(name)

    def task_once(self, condition, name="vat"):
        return wait_for(lambda: (task := self.task(name)) and condition(task) and task, self.tasks)

    def results(self):
        return [iteration["result"] for iteration in self.task()["loop"]["history"]]

    def queue(self):
        [folder] = self.rig.home.glob(".local/state/*/tasks/*")
        return Queue(folder)

    def write(self, name, content="yes\n"):
        """A turn that makes a file with the client's own edit tool."""
        if self.rig.client == "codex":
            lines = "".join(f"+{line}\n" for line in content.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {name}\n{lines}*** End Patch"
            return Turn(shell=f"apply_patch <<'EOF'\n{patch}\nEOF")
        tool = {"claude": "Write", "gemini": "write_file"}[self.rig.client]
        return Turn(tool=tool, input={"file_path": name, "content": content})

    def hang(self):
        """Turns that end in a command that never does."""
        if self.rig.client == "codex":  # By default it goes back to the model after 10 s.
            waits = {"cmd": VERIFIER, "yield_time_ms": PATIENCE * 1000}
            return self.write("slow"), Turn(tool="exec_command", input=waits)
        return self.write("slow"), Turn(shell=VERIFIER)

    def wait_for_hang(self):
        return wait_for(lambda: [p for p in self.processes() if p.info["name"] == "sleep"])

    def forget_hang(self):
        """The command that hangs goes on, but the verifier's next run won't hang."""
        worktree = Path(self.task()["worktree"])
        for name in ("slow", "verifier.pid"):
            (worktree / name).unlink()

    def processes(self):
        """What runs with this test's home. A pid from inside a sandbox would mean nothing here."""
        return [
            process
            for process in psutil.process_iter(["name", "environ"])
            if (process.info["environ"] or {}).get("HOME") == str(self.rig.home)
        ]

    def end_processes(self):
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def changed(self, revision):
        return self.rig.run("git", "diff", "--name-only", "HEAD", revision).stdout.split()

    def forbid_sandbox(self):
        """`bwrap` fails, as on a host that forbids namespaces."""
        vendors.write(stub := self.rig.folder / "bin/bwrap", "#!/bin/sh\nexit 1\n")
        stub.chmod(0o755)
        self.rig.environ["PATH"] = f"{stub.parent}:{self.rig.environ['PATH']}"
        self.flags.append("--unconfined")
