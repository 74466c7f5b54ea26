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

from wrought_tui.demo.night.remarks import Remark, add_remarks, read_remarks
from wrought_tui.demo.night.shop import FILES, SECOND_TESTS
from wrought_tui.demo.night.tasks import AUDIT, CANDIDATE, SCRIPTS
from wrought_tui.demo.script import Attempt, Script
from wrought_tui.system.paths import STATE_FILE
from wrought_tui.text import join_paragraphs, pluralize

_STEP_SECONDS = 0.7
_INPUT_TOKENS, _OUTPUT_TOKENS, _COST_USD = 14_200, 310, 0.047
"""Each step counts as one request of this size."""
BRINGS_A_NOTE = ("a note for this loop", "the test itself is at fault")
_DENIAL = "Permission to use Bash has been denied, since nobody is there to grant it."


class HeadlessAgent:
    def __init__(self, script: Script, conversation: str, pace: float) -> None:
        self._script, self._conversation, self._pace = script, conversation, pace
        self._memory = Path.home() / f"conversation-{conversation}.json"
        self._turns, self._steps, self._has_candidate = 0, 0, False
        self._remarks: list[Remark] = []
        self._last_said = ""
        if self._memory.exists():
            saved = json.loads(self._memory.read_text())
            self._turns, self._steps, self._has_candidate, self._last_said, remarks = saved
            self._remarks = [Remark(*remark) for remark in remarks]

    def answer(self, prompt: str) -> None:
        self._print(type="system", subtype="init", model="scripted-agent")
        self._has_candidate |= CANDIDATE in prompt
        try:
            message = self._work(prompt)
            self._say(message)
        except KeyboardInterrupt:
            self._finish(subtype="error_during_execution", is_error=True)
        else:
            self._turns += 1
            self._finish(subtype="success", is_error=False, result=message)

    def _work(self, prompt: str) -> str:
        if os.environ.get("WROUGHT_ROLE") == "tests":
            return self._write_second_tests()
        remarks, has_note = read_remarks(prompt), any(sign in prompt for sign in BRINGS_A_NOTE)
        if has_note and not remarks:
            self._say("I have your note. A real agent would act on it, but I follow a script.")
        is_audit = json.loads(STATE_FILE.read_bytes())["status"] == "redline"
        return AUDIT if is_audit else self._play(remarks, has_note=has_note)

    def _write_second_tests(self) -> str:
        test = self._script.verifier.split()[-1]
        code, path = Path(f"{test.removeprefix('test_')}.py"), Path(f"{test}_more.py")
        self._reply(self._call("Read", file_path=str(code)), code.read_text())
        call = self._call("Write", file_path=str(path))
        path.write_text(SECOND_TESTS[f"{test}.py"])
        self._reply(call, f"The file {path} has been created.")
        return f"{path} tests other cases of the problem, and what must not change."

    def _play(self, remarks: list[Remark], *, has_note: bool) -> str:
        attempt = self._script.choose_attempt(self._turns, has_candidate=self._has_candidate)
        test = f"{self._script.verifier.split()[-1]}.py"
        originals = {name: FILES[name] for name in (test.removeprefix("test_"), test)}
        for name in originals if self._turns == 0 else ():
            self._reply(self._call("Read", file_path=name), Path(name).read_text())
        if has_note and attempt.says == self._last_said:
            # The script has nothing new, so the files stay, with any edits by hand.
            files, message = {name: Path(name).read_text() for name in originals}, ""
        else:
            files, message = self._try(attempt, originals), attempt.says
            message += f"\n\nCOMMIT: {attempt.commit}" if attempt.commit else ""
        for name, text in add_remarks(files, remarks).items():
            if (path := Path(name)).read_text() != text:
                call = self._call("Edit", file_path=name)
                path.write_text(text)
                self._reply(call, f"The file {path} has been updated.")
        self._remarks, self._last_said = self._remarks + remarks, attempt.says
        call = self._call("Bash", command=self._script.verifier)
        code, output = subprocess.getstatusoutput(self._script.verifier)
        self._reply(call, output, is_error=bool(code))
        count = pluralize(len(remarks), "comment")
        noted = f"I follow a script, so I only wrote your {count} into the code."
        return join_paragraphs(noted if remarks else "", message) or "I have changed nothing."

    def _try(self, attempt: Attempt, originals: dict[str, str]) -> dict[str, str]:
        """Return the attempt's files, with the remarks of earlier reviews."""
        self._say(attempt.thinks)
        if attempt.denied:
            self._reply(self._call("Bash", command=attempt.denied), _DENIAL, is_error=True)
        files = {name: attempt.edit(text) for name, text in originals.items()}
        return add_remarks(files, self._remarks)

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
        memory = self._turns, steps, self._has_candidate, self._last_said, self._remarks
        self._memory.write_text(json.dumps(memory))
        tokens = {"inputTokens": steps * _INPUT_TOKENS, "outputTokens": steps * _OUTPUT_TOKENS}
        usage = {"total_cost_usd": steps * _COST_USD, "modelUsage": {"scripted-agent": tokens}}
        self._print(type="result", **usage, **outcome)

    def _print(self, **event: object) -> None:
        print(json.dumps(event | {"session_id": self._conversation}), flush=True)


def main() -> None:
    if (script := SCRIPTS.get(os.environ.get("WROUGHT_TASK", ""))) is None:
        sys.exit("The demo's agent is scripted, and answers only `wrought-tui run`.")
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--session-id", "--resume", dest="conversation", required=True)
    conversation = parser.parse_known_args(sys.argv[2:])[0].conversation
    HeadlessAgent(script, conversation, float(sys.argv[1])).answer(sys.stdin.read())


if __name__ == "__main__":
    main()
