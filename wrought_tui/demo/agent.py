"""The scripted agent edits real files and calls the real hooks, as Claude Code would."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

from wrought_tui.demo.scenarios import (
    AUDIT,
    CANDIDATE,
    CANDIDATE_TURN,
    GIVING_UP,
    SCENARIOS,
    SOLUTION,
    Turn,
)
from wrought_tui.loop.phases import Status
from wrought_tui.loop.state import Loop
from wrought_tui.system.paths import gate_path
from wrought_tui.views.status import read_project

_SESSION = "demo-session"
_THINKING_SECONDS = 1.6
_POLL_SECONDS = 0.1


class Agent:
    def __init__(self, root: Path, preset: str, pace: float) -> None:
        self._root, self._preset, self._pace = root, preset, pace
        self._scenario = SCENARIOS[preset]
        self._turns = list(self._scenario.turns)
        os.environ.update(CLAUDE_CODE_SESSION_ID=_SESSION, CLAUDE_PID=str(os.getpid()))

    def run(self) -> None:
        start = [sys.executable, "-P", "-m", "wrought_tui", "start", self._preset]
        subprocess.run([*start, *self._scenario.start], stdin=subprocess.DEVNULL, check=True)
        feedback = ""
        while True:
            time.sleep(_THINKING_SECONDS * self._pace)
            turn = self._choose_turn(feedback)
            self._edit_files(turn)
            stop = self._call_hook("stop", "Stop", last_assistant_message=turn.says).stdout
            feedback = json.loads(stop or "{}").get("reason") or self._sleep_until_woken()

    def _read_loop(self) -> Loop:
        return read_project(self._root).loops[0].loop

    def _choose_turn(self, feedback: str) -> Turn:
        loop = self._read_loop()
        if loop.delivery.expected_reply == "audit":
            return Turn(AUDIT)
        if not loop.active:
            return Turn(self._scenario.closing if loop.status is Status.PASSED else GIVING_UP)
        if CANDIDATE in feedback:
            self._turns = [CANDIDATE_TURN, SOLUTION]
        return self._turns.pop(0) if len(self._turns) > 1 else self._turns[0]

    def _edit_files(self, turn: Turn) -> None:
        for name, text in (turn.writes or {}).items():
            (self._root / name).write_text(text)
        if turn.replaces:
            name, old, new = turn.replaces
            (self._root / name).write_text((self._root / name).read_text().replace(old, new))

    def _sleep_until_woken(self) -> str:
        while True:
            loop = self._read_loop()
            has_messages = loop.delivery.messages and loop.status is Status.RUNNING
            if has_messages and (feedback := self._call_hook("other", "FileChanged").stderr):
                return feedback
            time.sleep(_POLL_SECONDS)

    def _call_hook(self, kind: str, event: str, **fields: str) -> subprocess.CompletedProcess[str]:
        payload = {"hook_event_name": event, "session_id": _SESSION, "model": "scripted-agent"}
        return subprocess.run(
            ["/bin/sh", gate_path(), kind, "claude", "demo", sys.executable],
            input=json.dumps(payload | fields),
            capture_output=True,
            text=True,
        )


def _end_with_the_demo() -> None:
    sys.stdin.buffer.read()
    os.killpg(0, signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_demo, daemon=True).start()
    Agent(Path.cwd(), sys.argv[1], float(sys.argv[2])).run()
