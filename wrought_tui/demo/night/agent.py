"""The night's agent stands in for `claude -p`: it prints the same events, and asks no model.

python -m wrought_tui.demo.night.agent PACE [CLAUDE'S ARGUMENTS]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from wrought_tui.demo.night.shop import FILES
from wrought_tui.demo.night.tasks import AUDIT, CANDIDATE, SCRIPTS, Script, Turn

_STEP_SECONDS = 0.7
_INPUT_TOKENS, _OUTPUT_TOKENS, _COST_USD = 14_200, 310, 0.047
"""Each step counts as one request of this size."""
_ASKS_FOR_AUDIT = "Say whether the test itself could be wrong"
_BRINGS_A_NOTE = ("a note for this loop", "the test itself is at fault")
_DENIAL = "Permission to use Bash has been denied, since nobody is there to grant it."


class Agent:
    def __init__(self, script: Script, conversation: str, pace: float) -> None:
        self._script, self._conversation, self._pace = script, conversation, pace
        self._memory = Path.home() / f"conversation-{conversation}.json"
        self._turns, self._steps, self._has_candidate = 0, 0, False
        if self._memory.exists():
            self._turns, self._steps, self._has_candidate = json.loads(self._memory.read_text())

    def answer(self, prompt: str) -> None:
        self._print(type="system", subtype="init", model="scripted-agent")
        self._has_candidate |= CANDIDATE in prompt
        try:
            if any(sign in prompt for sign in _BRINGS_A_NOTE):
                self._say("I have your note. A real agent would act on it, but I follow a script.")
            message = AUDIT if _ASKS_FOR_AUDIT in prompt else self._play(self._choose_turn())
            self._say(message)
        except KeyboardInterrupt:
            self._finish(subtype="error_during_execution", is_error=True)
        else:
            self._turns += 1
            self._finish(subtype="success", is_error=False, result=message)

    def _choose_turn(self) -> Turn:
        turns, solution = self._script.turns, self._script.after_redline
        index = min(self._turns, len(turns) - 1)
        return solution if solution and self._has_candidate else turns[index]

    def _play(self, turn: Turn) -> str:
        for path in self._script.paths if self._turns == 0 else ():
            self._reply(self._call("Read", file_path=path), Path(path).read_text())
        self._say(turn.thinks)
        if turn.denied:
            self._reply(self._call("Bash", command=turn.denied), _DENIAL, is_error=True)
        for path in self._script.paths:
            self._edit(Path(path), _apply_edits(turn, path))
        self._run(self._script.verifier)
        return turn.says

    def _edit(self, path: Path, text: str) -> None:
        if path.read_text() != text:
            call = self._call("Edit", file_path=str(path))
            path.write_text(text)
            self._reply(call, f"The file {path} has been updated.")

    def _run(self, command: str) -> None:
        call = self._call("Bash", command=command)
        done = subprocess.run(f"{command} 2>&1", shell=True, stdout=subprocess.PIPE, text=True)
        self._reply(call, done.stdout, is_error=bool(done.returncode))

    def _say(self, text: str) -> None:
        self._take_step({"type": "text", "text": text})

    def _call(self, tool: str, **arguments: str) -> str:
        call = f"call-{self._steps}"
        self._take_step({"type": "tool_use", "id": call, "name": tool, "input": arguments})
        return call

    def _take_step(self, block: dict[str, object]) -> None:
        time.sleep(_STEP_SECONDS * self._pace)
        self._steps += 1
        self._print(type="assistant", message={"role": "assistant", "content": [block]})

    def _reply(self, call: str, text: str, *, is_error: bool = False) -> None:
        block = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": is_error}
        self._print(type="user", message={"role": "user", "content": [block]})

    def _finish(self, **outcome: object) -> None:
        steps = self._steps
        self._memory.write_text(json.dumps((self._turns, steps, self._has_candidate)))
        tokens = {"inputTokens": steps * _INPUT_TOKENS, "outputTokens": steps * _OUTPUT_TOKENS}
        usage = {"total_cost_usd": steps * _COST_USD, "modelUsage": {"scripted-agent": tokens}}
        self._print(type="result", **usage, **outcome)

    def _print(self, **event: object) -> None:
        print(json.dumps(event | {"session_id": self._conversation}), flush=True)


def _apply_edits(turn: Turn, path: str) -> str:
    text = FILES[path]
    for edit in turn.edits:
        if edit.path == path:
            text = text.replace(edit.old, edit.new)
    return text


def main() -> None:
    if (script := SCRIPTS.get(os.environ.get("WROUGHT_TASK", ""))) is None:
        sys.exit("The demo's agent is scripted, and answers only `wrought-tui run`.")
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--session-id", "--resume", dest="conversation", required=True)
    conversation = parser.parse_known_args(sys.argv[2:])[0].conversation
    Agent(script, conversation, float(sys.argv[1])).answer(sys.stdin.read())


if __name__ == "__main__":
    main()
