"""`gemini`, which is headless when its stdin is no terminal."""

import json
import os
import re
import time
from collections.abc import Iterator

from wrought_tui.clients.agent_events import AgentEvent, read_call
from wrought_tui.clients.allow_list import list_prefixes
from wrought_tui.clients.driver import (
    CAP_NOTE,
    SWITCHED_ON,
    Driver,
    Ending,
    Outcome,
    classify_failure,
)
from wrought_tui.clients.fields import (
    Fields,
    count,
    join_strings,
    parse_object,
    strip_comments,
    table,
    text,
)
from wrought_tui.clients.gemini.hooks import CLIENT
from wrought_tui.clients.gemini.transcript import OUTSIDE
from wrought_tui.system.files import read_limited, write_atomically
from wrought_tui.task.spec import Usage

_POLICY = "policy.toml"
_DENIALS = ("policy_violation", "tool_not_registered")
_CLOUD_LOGINS = ("vertex-ai", "compute-default-credentials", "cloud-shell")
_DELAY = r"retryDelayMs: (\d+)"

# It exits with a failed request's HTTP status, which its message may leave out. 41 is its own code.
_ENDINGS: dict[int, Ending] = {
    41: "login",
    401 % 256: "login",
    402 % 256: "billing",
    429 % 256: "limit",
}


class GeminiDriver(Driver):
    own_mode = "in auto_edit mode, and may run only the task's tests"
    oldest_version = (0, 41, 0)  # `--session-id`
    usage_is_cumulative = False
    permission_flags = ("--approval-mode", "--yolo", "-y")
    _words = ""
    _last_words = ""
    _has_called = False

    def build_argv(self) -> list[str]:
        policy = self.request.scratch / _POLICY
        argv = ["gemini", "--output-format", "stream-json", "--skip-trust"]
        if not self.has_users_mode:
            for path in (*self._list_users_policies(), str(policy)):
                argv += ["--policy", path]
            argv += ["--approval-mode", "auto_edit"]
        return [*argv, *self.name_session(), *self.users_arguments]

    def _read_settings(self) -> list[Fields]:
        """Not the worktree's, which the agent could edit."""
        paths = CLIENT.setup.settings_files(self.request.project)
        return [parse_object(strip_comments(read_limited(path) or b"")) for path in paths]

    def _list_users_policies(self) -> list[str]:
        """`--policy` replaces these."""
        paths = join_strings([settings.get("policyPaths") for settings in self._read_settings()])
        named = [os.path.expandvars(path) for path in paths.splitlines()]
        default = CLIENT.setup.own_folder(None) / "policies"
        return named or [str(default)] * default.is_dir()

    def list_credentials(self) -> tuple[str, ...]:
        logins = (table(table(settings, "security"), "auth") for settings in self._read_settings())
        switches = (os.getenv(f"GOOGLE_GENAI_USE_{name}", "") for name in ("VERTEXAI", "GCA"))
        is_switched = any(switch.lower() in SWITCHED_ON for switch in switches)
        on_cloud = is_switched or any(text(one, "selectedType") in _CLOUD_LOGINS for one in logins)
        return ("GEMINI_", *(("GOOGLE_", "CLOUDSDK_") if on_cloud else ("GOOGLE_API_KEY",)))

    def write_files(self) -> None:
        prefixes = list_prefixes(self.request.commands)
        # The lowest priority among the user's rules, so that any of theirs outranks it.
        rule = (
            '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\npriority = 0\n'
            f"commandPrefix = {json.dumps(prefixes, ensure_ascii=False)}\n"
        )
        if re.search("[<>]", "".join(self.request.commands)):
            rule += "allowRedirection = true\n"  # Without this, even `2>&1` is denied.
        write_atomically(self.request.scratch / _POLICY, rule.encode() if prefixes else b"")

    def read_event(self, event: Fields) -> Iterator[AgentEvent]:
        kind, call_id = event.get("type"), text(event, "tool_id")
        if kind == "message" and event.get("role") == "assistant":
            self._words += text(event, "content")
            return
        yield from self.flush()
        error = table(event, "error")
        if kind == "init":
            self.conversation = text(event, "session_id")
        elif kind == "tool_use":
            self._has_called = True
            yield read_call(text(event, "tool_name"), table(event, "parameters"), call_id)
        elif kind == "tool_result":
            result = AgentEvent("result", text(event, "output"), call_id=call_id)
            if event.get("status") != "success":
                is_denied = error.get("type") in _DENIALS or result.text.startswith(OUTSIDE)
                result = result._replace(kind="denial" if is_denied else "failure")
            yield result
        elif kind == "error":
            yield AgentEvent("note", text(event, "message"))
        elif kind == "result":
            used = table(event, "stats")
            self.usage = Usage(
                input_tokens=count(used, "input_tokens"), output_tokens=count(used, "output_tokens")
            )
            if is_capped := error.get("type") == "FatalTurnLimitedError":
                yield CAP_NOTE
            done = is_capped or event.get("status") == "success"
            self.outcome = (
                Outcome("done", self._last_words)
                if done
                else classify_failure(text(error, "message"))
            )

    def flush(self) -> Iterator[AgentEvent]:
        """Words come in pieces, and a secret can be masked only when it is whole."""
        if self._words:
            self._last_words, self._words = self._words, ""
            yield AgentEvent("words", self._last_words)

    def judge(self, exit_code: int, stderr: str) -> Outcome:
        if not exit_code and self.conversation and not (self._has_called or self._last_words):
            # When it foresees an overflow, it sends no request and reports success.
            return Outcome("full", "it ended with no reply, as it does when a request is too long")
        outcome, delay = super().judge(exit_code, stderr), re.search(_DELAY, stderr)
        if outcome.ending == "crash":
            outcome = outcome._replace(ending=_ENDINGS.get(exit_code, "crash"))
        if outcome.ending == "limit" and delay:
            return outcome._replace(resets_at=time.time() + int(delay[1][:12]) / 1000)
        return outcome


DRIVER = GeminiDriver
