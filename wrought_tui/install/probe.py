"""A registered stop hook, tried on a scratch loop as its client would run it."""

import json
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from wrought_tui.clients.client import Client
from wrought_tui.clients.fields import parse_object, rows, text
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.errors import UserError
from wrought_tui.git.command import run_git
from wrought_tui.install import hooks
from wrought_tui.install.registrations import Registration
from wrought_tui.store import state_file
from wrought_tui.store.layout import Store
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system import files, paths
from wrought_tui.system.environment import replace_environment
from wrought_tui.text import one_line

TIMEOUT_SECONDS = 60
SESSION = "wrought-tui-doctor"
SCRATCH_LOOP = {
    "active": True,
    "preset": "wrought-rca-fix",
    "finding_id": "doctor",
    "verifier_command": "test -e fixed",
    "max_iterations": 3,
    "current_iteration": 0,
    "started_at": "2026-01-01T00:00:00Z",
    "history": [],
}


def find_fault(client: Client, registration: Registration) -> str:
    """Return why the hook did not fail the loop once and then pass it, or "" if it did."""
    with tempfile.TemporaryDirectory(prefix="wrought-tui-doctor-") as name:
        scratch = Path(name).resolve()
        project = scratch / "project"
        # The sandbox has a check of its own.
        files.write_atomically(scratch / "config/wrought-tui/config.toml", b"confine = false\n")
        with replace_environment(_build_environment(registration, scratch)):
            LoopFile(Store(project)).begin(state_file.adopt(SCRATCH_LOOP), lambda _: None)
        # With its own repository, the scratch loop never belongs to one further up.
        with suppress(UserError):
            run_git(project, "init", "--quiet")
        for expected in ("fail", "pass"):
            try:
                done = _run_hook(client, registration, scratch)
            except subprocess.TimeoutExpired:
                return f"it gave no answer in {TIMEOUT_SECONDS} s"
            answer = parse_object(done.stdout)
            if done.returncode or answer.get("decision") != "block":
                said = text(answer, "systemMessage") or done.stderr[-300:] or done.stdout
                return one_line(said) or f"it exited {done.returncode} and let the agent stop"
            state = parse_object(files.read_limited(project / paths.STATE_FILE) or b"")
            if [row.get("result") for row in rows(state, "history")][-1:] != [expected]:
                return f'it did not record the verifier\'s "{expected}"'
            (project / "fixed").touch()
    return ""


def _build_environment(registration: Registration, scratch: Path) -> dict[str, str]:
    agents = tuple(map(str.upper, CLIENTS))
    environ = {name: value for name, value in os.environ.items() if not name.startswith(agents)}
    return environ | {
        "CLAUDE_PROJECT_DIR": str(scratch / "project"),
        "CLAUDE_PLUGIN_ROOT": str(registration.plugin_folder or ""),
        # The scratch loop must not notify anyone, nor join the list of known projects.
        "XDG_CONFIG_HOME": str(scratch / "config"),
        "XDG_STATE_HOME": str(scratch / "state"),
    }


def _run_hook(
    client: Client, registration: Registration, scratch: Path
) -> subprocess.CompletedProcess[str]:
    project = scratch / "project"
    event = {"hook_event_name": hooks.stop_event(client), "session_id": SESSION}
    return subprocess.run(
        ["/bin/sh", "-c", text(registration.stop, "command")],
        input=json.dumps(event | {"cwd": str(project)}),
        cwd=project,
        env=_build_environment(registration, scratch),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT_SECONDS,
    )
