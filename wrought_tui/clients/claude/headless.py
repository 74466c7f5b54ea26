"""`claude -p`."""

import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from shlex import quote

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.allow_list import list_prefixes
from wrought_tui.clients.claude.hooks import CLIENT
from wrought_tui.clients.claude.sandbox import SANDBOX, has_sandbox, merge, take_settings
from wrought_tui.clients.claude.transcript import read_message
from wrought_tui.clients.driver import (
    CAP_NOTE,
    SWITCHED_ON,
    Driver,
    Ending,
    Outcome,
    classify_failure,
)
from wrought_tui.clients.fields import Fields, count, join_strings, parse_object, table, text
from wrought_tui.system.files import read_foreign_text, write_atomically
from wrought_tui.task.spec import Usage

_SETTINGS, _SHELL_VARIABLES = "settings.json", "variables.sh"
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
# Its sandbox makes sockets there, with names of 34 bytes, and a socket's path may have only 103.
_LONGEST_TMPDIR = 68
_CLOUDS = {
    "BEDROCK": ("AWS_",),
    "MANTLE": ("AWS_",),
    "ANTHROPIC_AWS": ("AWS_",),
    "VERTEX": ("GOOGLE_", "GCLOUD_", "CLOUDSDK_"),
    "FOUNDRY": ("AZURE_",),
}
_ENDINGS: dict[int, Ending] = {401: "login", 402: "billing", 403: "login", 429: "limit"}
_INPUT_KINDS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeDriver(Driver):
    oldest_version = (2, 1, 277)  # Before it, a resumed conversation's cost began again at 0.
    reports_cost = True
    permission_flags = ("--permission-mode", "--dangerously-skip-permissions")
    _resets_at: float | None = None
    _last_words = ""

    def build_argv(self) -> list[str]:
        argv = ["claude", "-p", "--output-format", "stream-json", "--verbose", *self.name_session()]
        arguments = self.users_arguments
        if not self.has_users_mode:
            theirs, arguments = take_settings(arguments, self.request.project)
            # Theirs may hold a key, which a command line would show.
            ours = json.dumps(self._choose_permissions())
            settings = str(self.request.scratch / _SETTINGS) if theirs else ours
            argv += ["--settings", settings, "--permission-mode", "acceptEdits"]
        argv += ["--permission-prompts", "none"]
        if (budget := self.request.budget_usd) is not None:
            argv += ["--max-budget-usd", f"{budget:.6f}"]
        return [*argv, *arguments]

    def _choose_permissions(self) -> Fields:
        if has_sandbox():
            return {"sandbox": SANDBOX | {"filesystem": {"allowWrite": [f"/{self.caches}"]}}}
        prefixes = [re.sub(r"[\\()]", r"\\\g<0>", p) for p in list_prefixes(self.request.commands)]
        rules = [f"Bash({prefix}{rest})" for prefix in prefixes for rest in ("", " *")]
        # `--allowedTools` would split a rule at a space that follows a bracket.
        return {"permissions": {"allow": rules}}

    def _read_users_settings(self) -> Fields:
        return take_settings(self.users_arguments, self.request.project)[0]

    def write_files(self) -> None:
        super().write_files()
        scratch = self.request.scratch
        if theirs := self._read_users_settings():
            settings = json.dumps(merge(theirs, self._choose_permissions()))
            write_atomically(scratch / _SETTINGS, settings.encode(), mode=0o600, sync=False)
        lines = [f"export {name}={quote(path)}" for name, path in self.redirect_caches().items()]
        lines += [f". {quote(own)}"] if (own := os.environ.get("CLAUDE_ENV_FILE")) else []
        write_atomically(scratch / _SHELL_VARIABLES, os.fsencode("\n".join(lines)), sync=False)

    def build_variables(self) -> dict[str, str]:
        is_too_long = len(os.fsencode(os.environ.get("TMPDIR", ""))) > _LONGEST_TMPDIR
        variables = {"TMPDIR": "/tmp"} if is_too_long else {}
        if self.has_users_mode or not has_sandbox():
            return variables
        return variables | {"CLAUDE_ENV_FILE": str(self.request.scratch / _SHELL_VARIABLES)}

    def list_credentials(self) -> tuple[str, ...]:
        # Not the worktree's settings, where an agent could name a cloud to get its keys.
        paths = CLIENT.setup.settings_files(self.request.project)
        paths += [Path(folder, "managed-settings.json") for folder in _MANAGED]
        saved = [parse_object(read_foreign_text(path)) for path in paths]
        variables = dict(os.environ)
        for settings in (*saved, self._read_users_settings()):
            variables |= table(settings, "env")
        names = ["ANTHROPIC_", "CLAUDE_"]
        for cloud, prefixes in _CLOUDS.items():
            is_used = str(variables.get(f"CLAUDE_CODE_USE_{cloud}")).lower() in SWITCHED_ON
            names += prefixes * is_used
        return tuple(names)

    def describe_mode(self) -> str:
        if self.has_users_mode:
            return super().describe_mode()
        self._read_users_settings()  # So that bad ones are refused at the launch.
        if has_sandbox():
            return "in acceptEdits mode, with its commands in its sandbox"
        return (
            "in acceptEdits mode, and may run only the task's tests and read-only commands "
            "(its sandbox needs bwrap and socat)"
        )

    @staticmethod
    def remove_litter(project: Path) -> None:
        """The sandbox makes an empty, read-only file for each absent setting that it guards."""
        for path in (*project.glob(".*"), *project.glob(".claude/*")):
            with suppress(OSError):
                status = path.lstat()
                is_placeholder = stat.S_ISREG(status.st_mode) and not status.st_mode & 0o333
                if is_placeholder and not status.st_size and not path.parent.is_symlink():
                    path.unlink()

    def read_event(self, event: Fields) -> Iterator[AgentEvent]:
        match event.get("type"), event.get("subtype"):
            case "system", "init":
                self.conversation = text(event, "session_id")
            case "system", "api_retry":
                yield AgentEvent("note", f"Retrying a request: {text(event, 'error')}")
            case "rate_limit_event", _:
                limit = table(event, "rate_limit_info")
                if limit.get("status") == "rejected":
                    self._resets_at = count(limit, "resetsAt") or None
            case "result", _:
                yield from self._read_result(event)
            case _:
                for step in read_message(event):
                    if step.kind == "words" and not event.get("parent_tool_use_id"):
                        self._last_words = step.text
                    yield step

    def _read_result(self, event: Fields) -> Iterator[AgentEvent]:
        models = [m for m in table(event, "modelUsage").values() if isinstance(m, dict)]
        cost = event.get("total_cost_usd")
        self.usage = Usage(
            input_tokens=sum(count(model, kind) for model in models for kind in _INPUT_KINDS),
            output_tokens=sum(count(model, "outputTokens") for model in models),
            cost_usd=cost if isinstance(cost, int | float) and 0 <= cost < 1e9 else None,
        )
        said = text(event, "result") or join_strings(event.get("errors"))
        status = count(event, "api_error_status")
        if event.get("is_error") is False:
            self.outcome = Outcome("done", text(event, "result"))
        elif event.get("subtype") == "error_max_turns":
            self.outcome = Outcome("done", self._last_words)
            yield CAP_NOTE
        elif event.get("terminal_reason") == "budget_exhausted":
            self.outcome = Outcome("budget", said)
        else:
            self.outcome = classify_failure(said, self._resets_at)
            if self.outcome.ending != "billing" and status in _ENDINGS:
                self.outcome = Outcome(_ENDINGS[status], said, self._resets_at)


DRIVER = ClaudeDriver
