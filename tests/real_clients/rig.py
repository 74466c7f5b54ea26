"""A scratch project and home, a real client in it, and the operator's commands."""

import contextlib
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.real_clients import vendors
from tests.real_clients.model import Model

PATIENCE = 180
"""Seconds. Only a failing test waits this long."""


def wait_for(condition, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting.\n{explain()}"
        time.sleep(0.05)
    return found


def end_tree(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        top = psutil.Process(pid)
        for process in (*top.children(recursive=True), top):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


class Rig:
    def __init__(self, client, folder):
        assert (vendors.BIN / client).exists(), f"{client} is missing. Run `make test-clients`."
        self.client = client
        self.folder = folder.resolve()
        self.home, self.project = self.folder / "home", self.folder / "my shop"
        for path in (self.home, self.project / "sub"):
            path.mkdir(parents=True)
        self.cleanup = contextlib.ExitStack()
        self.model = self.cleanup.enter_context(Model())
        path = [Path(sys.executable).parent, vendors.BIN, Path(shutil.which("node")).parent]
        self.environ = {
            "PATH": ":".join(map(str, [*path, "/usr/bin", "/bin"])),
            "HOME": str(self.home),
            "TMPDIR": tempfile.gettempdir(),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "HTTPS_PROXY": self.model.url,
            "HTTP_PROXY": self.model.url,
            "NO_PROXY": "127.0.0.1",
            **vendors.SET_UP[client](self.home, self.project, self.model.url),
        }
        self.run("git", "init", "-q")

    def write(self, name, content):
        vendors.write(self.project / name, content)

    def run(self, *command, check=True):
        return self.finish(self.launch(*command), check=check)

    def launch(self, *command, cwd=""):
        process = subprocess.Popen(
            command,
            cwd=self.project / cwd,
            env=self.environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.cleanup.enter_context(process)
        self.cleanup.callback(lambda: process.poll() is None and end_tree(process.pid))
        return process

    def finish(self, process, *, check=True):
        stdout, stderr = process.communicate(timeout=PATIENCE)
        assert not (check and process.returncode), f"{process.args} failed:\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def operator(self, arguments, *, check=True):
        return self.run("wrought-tui", *shlex.split(arguments), check=check)

    def launch_agent(self, prompt="Go.", *flags, cwd=""):
        return self.launch(self.client, *vendors.HEADLESS[self.client], prompt, *flags, cwd=cwd)

    def agent(self, prompt="Go.", *flags, cwd=""):
        return self.finish(self.launch_agent(prompt, *flags, cwd=cwd))

    def loop(self):
        loops = json.loads(self.operator("status --json").stdout)["loops"]
        return loops[0] if loops else {}

    def results(self):
        return [iteration["result"] for iteration in self.loop()["history"]]

    def loop_once(self, condition):
        return wait_for(lambda: (loop := self.loop()) and condition(loop) and loop, self.loop)

    def loop_with(self, **wanted):
        return self.loop_once(lambda loop: wanted.items() <= loop.items())

    def held_at_redline(self):
        """Until the agent has answered the question about the test, and its stop is held."""
        self.loop_once(lambda loop: loop["redline"] == "offered" and not loop.get("note_owed"))

    def slow_verifier(self):
        """Its own idea of its pid means nothing outside a sandbox."""

        def find():
            processes = (process.info for process in psutil.process_iter(["pid", "name", "cwd"]))
            wanted = "sleep", str(self.project)
            return [found["pid"] for found in processes if (found["name"], found["cwd"]) == wanted]

        return wait_for(find)[0]

    def transcript(self):
        [path] = self.home.glob(vendors.TRANSCRIPTS[self.client])
        return str(path)
