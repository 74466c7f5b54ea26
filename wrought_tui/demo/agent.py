"""A stand-in for a Claude Code session: it edits real files and calls the real hooks."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from wrought_tui.demo import scenarios, shop
from wrought_tui.loop.phases import Status
from wrought_tui.loop.state import Loop
from wrought_tui.system.paths import gate_path
from wrought_tui.views.status import read_project

_SESSION = "demo-session"
_THINKING_SECONDS = 1.6
_POLL_SECONDS = 0.1


def play(preset: str, pace: float) -> None:
    script, attempts, has_candidate = scenarios.SCENARIOS[preset], 0, False
    start = [sys.executable, "-P", "-m", "wrought_tui", "start", preset]
    start += filter(None, [script.subject, script.verifier and f"--verifier={script.verifier}"])
    start += [f"--regression={shop.SUITE}"] if preset == "debug" else []
    subprocess.run(start, stdin=subprocess.DEVNULL, check=True)
    while True:
        time.sleep(_THINKING_SECONDS * pace)
        if not (message := _choose_reply(_read_loop())):
            attempt = script.choose_attempt(attempts, has_candidate=has_candidate)
            for path, text in attempt.list_changes(shop.render_code(pace)).items():
                path.write_text(text)
            message, attempts = attempt.says, attempts + 1
        stop = _call_hook("stop", "Stop", last_assistant_message=message).stdout
        feedback = json.loads(stop or "{}").get("reason") or _sleep_until_woken()
        has_candidate |= scenarios.CANDIDATE in feedback


def _read_loop() -> Loop:
    return read_project(Path.cwd()).loops[0].loop


def _choose_reply(loop: Loop) -> str:
    """Return the words of a turn that edits nothing, or "" if the loop wants an attempt."""
    if loop.delivery.expected_reply == "audit":
        return scenarios.AUDIT
    if loop.status is Status.PASSED:
        return scenarios.FIXED if loop.has_verifier else scenarios.FOUND
    return "" if loop.active else scenarios.GIVING_UP


def _sleep_until_woken() -> str:
    while True:
        loop = _read_loop()
        has_messages = loop.delivery.messages and loop.status is Status.RUNNING
        if has_messages and (feedback := _call_hook("other", "FileChanged").stderr):
            return feedback
        time.sleep(_POLL_SECONDS)


def _call_hook(kind: str, event: str, **fields: str) -> subprocess.CompletedProcess[str]:
    payload = {"hook_event_name": event, "session_id": _SESSION, "model": "scripted-agent"}
    gate = ["/bin/sh", str(gate_path()), kind, "claude", "demo", sys.executable]
    return subprocess.run(gate, input=json.dumps(payload | fields), capture_output=True, text=True)


def _end_with_the_demo() -> None:
    sys.stdin.buffer.read()
    os.killpg(0, signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_demo, daemon=True).start()
    os.environ.update(CLAUDE_CODE_SESSION_ID=_SESSION, CLAUDE_PID=str(os.getpid()))
    play(sys.argv[1], float(sys.argv[2]))
