"""`codex exec`."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from wrought_tui.clients.agent_events import AgentEvent, read_call
from wrought_tui.clients.codex.hooks import CLIENT
from wrought_tui.clients.codex.transcript import find_reset
from wrought_tui.clients.driver import Driver, Outcome, classify_failure
from wrought_tui.clients.fields import Fields, count, join_strings, rows, table, text
from wrought_tui.system.files import read_foreign_text
from wrought_tui.task.spec import Usage

_SYSTEM_CONFIG = Path("/etc/codex/config.toml")
_OUR_SANDBOX = "workspace-write"
_AUTOMATIC_REVIEW = ("--approve-for-me", "--not-so-yolo")
_OTHER_SPELLINGS = r"-s[a-z]|(?:-c=?|--config=)?sandbox_mode\s*="
_SHELL_WRAPPER = r"""(?s)\S*sh -l?c (['"]?)(.*)\1"""


class CodexDriver(Driver):
    own_mode = "in its workspace-write sandbox"
    oldest_version = (0, 113, 0)  # `default_permissions`
    permission_flags = (
        *_AUTOMATIC_REVIEW,
        *("--sandbox", "-s", "--full-auto", "--yolo"),
        "--dangerously-bypass-approvals-and-sandbox",
    )
    _last_words = ""

    @property
    def has_users_mode(self) -> bool:
        words = self.request.launch.agent_args
        return super().has_users_mode or any(re.match(_OTHER_SPELLINGS, word) for word in words)

    def build_argv(self) -> list[str]:
        conversation = self.request.conversation
        has_reviewer = any(flag in self.users_arguments for flag in _AUTOMATIC_REVIEW)
        return [
            *("codex", "exec", "--json"),
            *(() if self.has_users_mode else self._choose_sandbox()),
            *(() if has_reviewer else ("-c", 'approval_policy="never"')),
            # A login shell would lose the virtual environment.
            *("-c", "allow_login_shell=false"),
            *self.users_arguments,
            *(("resume", conversation) if conversation else ()),
            "-",
        ]

    def _choose_sandbox(self) -> list[str]:
        # `--sandbox` would outrank the user's profile, and drop its rules.
        profile = self._find_profile()
        argv = (
            ["-c", f'default_permissions="{profile}"'] if profile else ["--sandbox", _OUR_SANDBOX]
        )
        for name, path in self.redirect_caches().items():
            argv += [
                "-c",
                f"shell_environment_policy.set.{name}={json.dumps(path, ensure_ascii=False)}",
            ]
        return [*argv, "--add-dir", str(self.caches)]

    def _find_profile(self) -> str:
        """Return the user's own profile of permissions. A built-in one holds no rule of theirs."""
        profile = "".join(self._find_values("default_permissions")[-1:])
        return "" if profile.startswith(":") else profile

    def _find_values(self, key: str) -> list[str]:
        return re.findall(rf"""\b{key}\s*=\s*["']?([\w:.-]+)""", self._config)

    @cached_property
    def _config(self) -> str:
        """The text of the user's settings, lowest rank first. A project's may be the agent's."""
        arguments, home = "\n".join(self.users_arguments), CLIENT.setup.own_folder(None)
        chosen = re.findall(r"(?m)^(?:--profile|-p)[=\n]([\w-]+)$", arguments)
        paths = [_SYSTEM_CONFIG, home / "config.toml", *(home / f"{n}.config.toml" for n in chosen)]
        return re.sub(r"(?m)^\s*#.*", "", "\n".join([*map(read_foreign_text, paths), arguments]))

    def describe_mode(self) -> str:
        if not self.has_users_mode and (profile := self._find_profile()):
            return f"with your permission profile `{profile}`"
        return super().describe_mode()

    def list_credentials(self) -> tuple[str, ...]:
        headers = re.findall(r"env_http_headers(?:\s*=\s*\{([^}]*)|\]([^\[]*))", self._config)
        names = re.findall(r"""=\s*["'](\w+)""", " ".join(map("".join, headers)))
        on_bedrock = any("bedrock" in name for name in self._find_values("model_provider"))
        return ("OPENAI_", "CODEX_", *self._find_values("env_key"), *names, *["AWS_"] * on_bedrock)

    def read_event(self, event: Fields) -> Iterator[AgentEvent]:
        item = table(event, "item")
        match event.get("type"):
            case "thread.started":
                self.conversation = text(event, "thread_id")
            case "item.started":
                yield _read_call(item)
            case "item.completed" if item.get("type") == "agent_message":
                self._last_words = text(item, "text")
                yield AgentEvent("words", self._last_words)
            case "item.completed" if "status" in item:
                yield _read_result(item)
            case "error":
                yield AgentEvent("note", text(event, "message"))
            case "turn.completed":
                used = table(event, "usage")
                self.usage = Usage(
                    input_tokens=count(used, "input_tokens"),
                    output_tokens=count(used, "output_tokens"),
                )
                self.outcome = Outcome("done", self._last_words)
            case "turn.failed":
                self.outcome = classify_failure(text(table(event, "error"), "message"))

    def judge(self, exit_code: int, stderr: str) -> Outcome:
        outcome = super().judge(exit_code, stderr)
        # A plain 429 passes long before any window resets.
        if outcome.ending == "limit" and "usage limit" in outcome.text:
            return outcome._replace(resets_at=find_reset(CLIENT.find_transcript(self.conversation)))
        return outcome


def _read_call(item: Fields) -> AgentEvent:
    kind, call_id = text(item, "type"), text(item, "id")
    if kind == "command_execution":
        wrapped = re.fullmatch(_SHELL_WRAPPER, command := text(item, "command"))
        return AgentEvent("call", wrapped[2] if wrapped else command, "Shell", call_id)
    if kind == "file_change":
        paths = ", ".join(text(change, "path") for change in rows(item, "changes"))
        return AgentEvent("call", paths, "Edit", call_id)
    return read_call(text(item, "tool") or kind, table(item, "arguments") or item, call_id)


def _read_result(item: Fields) -> AgentEvent:
    said = text(item, "aggregated_output") or join_strings(item.get("result") or item.get("error"))
    result = AgentEvent("result", said, call_id=text(item, "id"))
    if item.get("status") == "completed":
        return result
    never_ran = item.get("type") == "command_execution" and item.get("exit_code") is None
    return result._replace(
        kind="denial" if never_ran or item["status"] == "declined" else "failure"
    )


DRIVER = CodexDriver
