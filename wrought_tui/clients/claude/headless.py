"""`claude -p`."""

import json
import re
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.allow_list import list_prefixes
from wrought_tui.clients.claude.transcript import read_message
from wrought_tui.clients.driver import Driver, Outcome, classify_failure
from wrought_tui.clients.fields import Fields, count, join_strings, table, text
from wrought_tui.task.spec import Usage

_SANDBOX = {
    "enabled": True,
    "failIfUnavailable": True,
    "allowUnsandboxedCommands": False,
    "autoAllowBashIfSandboxed": True,
}
_INPUT_KINDS = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeDriver(Driver):
    reports_cost = True
    permission_flags = ("--permission-mode", "--dangerously-skip-permissions")
    _resets_at: float | None = None

    def build_argv(self) -> list[str]:
        argv = ["claude", "-p", "--output-format", "stream-json", "--verbose", *self.name_session()]
        if not self.has_users_mode:
            argv += [*self._choose_permissions(), "--permission-mode", "acceptEdits"]
        argv += ["--permission-prompts", "none"]
        if (budget := self.request.budget_usd) is not None:
            argv += ["--max-budget-usd", f"{budget:.6f}"]
        return [*argv, *self.users_arguments]

    def _choose_permissions(self) -> list[str]:
        if _has_sandbox():
            return ["--settings", json.dumps({"sandbox": _SANDBOX})]
        prefixes = [re.sub(r"[\\()]", r"\\\g<0>", p) for p in list_prefixes(self.request.commands)]
        rules = [f"Bash({prefix}{rest})" for prefix in prefixes for rest in ("", " *")]
        # `--allowedTools` would split a rule at a space that follows a bracket.
        return ["--settings", json.dumps({"permissions": {"allow": rules}})]

    def describe_mode(self) -> str:
        if self.has_users_mode:
            return super().describe_mode()
        if _has_sandbox():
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
                self._read_result(event)
            case _:
                yield from read_message(event)

    def _read_result(self, event: Fields) -> None:
        models = [m for m in table(event, "modelUsage").values() if isinstance(m, dict)]
        cost = event.get("total_cost_usd")
        self.usage = Usage(
            input_tokens=sum(count(model, kind) for model in models for kind in _INPUT_KINDS),
            output_tokens=sum(count(model, "outputTokens") for model in models),
            cost_usd=cost if isinstance(cost, int | float) and 0 <= cost < 1e9 else None,
        )
        said = text(event, "result") or join_strings(event.get("errors"))
        status = event.get("api_error_status")
        if event.get("is_error") is False:
            self.outcome = Outcome("done", text(event, "result"))
        elif event.get("terminal_reason") == "budget_exhausted":
            self.outcome = Outcome("budget", said)
        elif status == 429:
            self.outcome = Outcome("limit", said, self._resets_at)
        elif status in (401, 403):
            self.outcome = Outcome("login", said)
        else:
            self.outcome = classify_failure(said, self._resets_at)


@cache
def _has_sandbox() -> bool:
    if sys.platform == "darwin":
        return True
    if not (shutil.which("bwrap") and shutil.which("socat")):
        return False
    # A host may forbid the namespaces that it needs.
    probe = ["bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc"]
    return not subprocess.run([*probe, "true"], capture_output=True, check=False).returncode


DRIVER = ClaudeDriver
