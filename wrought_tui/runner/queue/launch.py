"""Settles which agent a run launches, with what, and for how long."""

import os
import re
import shutil
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

from wrought_tui import sandbox
from wrought_tui.clients.command import build_shell_argv
from wrought_tui.clients.driver import Driver, TurnRequest
from wrought_tui.clients.registry import CLIENTS, DEFAULT_CLIENT, choose_driver, find_driver
from wrought_tui.clients.versions import require_version
from wrought_tui.config import Config, config_path
from wrought_tui.engine.grading.regression import derive_regression
from wrought_tui.errors import UserError
from wrought_tui.git.as_user import LOCATION_VARIABLES
from wrought_tui.git.command import ask_git
from wrought_tui.store.environment import split_secrets
from wrought_tui.task.spec import Launch
from wrought_tui.task.state import Task

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_LONGEST_RUN = 30 * 86400
# With the watchdog, Claude Code would wait out a usage limit itself, and look silent.
_DROPPED = ("PWD", "OLDPWD", "_", "CLAUDECODE", "CLAUDE_CODE_RETRY_WATCHDOG", *LOCATION_VARIABLES)
# Cargo goes by file times, and would take another worktree's build for this one's.
_SHARED_BUILDS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


def parse_until(text: str, now: datetime) -> float:
    """Return the seconds until a time of day such as 07:00, or in a span such as 1h30m."""
    text = text.strip().lower()
    if clock := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text):
        end = now.replace(hour=int(clock[1]), minute=int(clock[2]), second=0, microsecond=0)
        # By timestamps, so that a night in which the clocks change ends on time.
        return (end + timedelta(days=end <= now)).timestamp() - now.timestamp()
    part = r"(\d+(?:\.\d+)?) ?([dhms]) ?"
    if re.fullmatch(f"(?:{part})+", text):
        seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text))
        if 0 < seconds <= _LONGEST_RUN:
            return seconds
    raise ValueError("give a time such as 07:00, or a span such as 6h or 90m, up to 30d.")


def complete_launch(given: Launch, config: Config, project: Path) -> Launch:
    """Fill in what the flags leave open from the config, and keep the present variables."""
    client, agent, acp = given.client, given.agent, given.acp
    configured = (
        "" if config.agent or config.acp else config.client or DEFAULT_CLIENT,
        config.agent,
        config.acp,
    )
    if not (client or agent or acp):
        if config.agent and config.acp:
            raise UserError(f"{config_path()}: set either `agent` or `acp`.")
        client, agent, acp = configured
    if client and client not in CLIENTS:
        raise UserError(f"{config_path()}: `client` must be one of {', '.join(CLIENTS)}.")
    # A model or a flag in the config means nothing to another agent.
    is_configured = (client, agent, acp) == configured
    if given.max_cost is not None and acp:
        raise UserError(
            "An ACP agent takes no budget, and need not report its cost, so --max-cost can't hold. "
            "Use --until."
        )
    if given.max_cost is not None and not find_driver(client).reports_cost:
        who = CLIENTS[client].title if client else "An agent that --agent names"
        raise UserError(f"{who} reports no cost, so --max-cost can't hold. Use --until.")
    dropped = (*_DROPPED, *_SHARED_BUILDS)
    variables, secrets = split_secrets({k: v for k, v in os.environ.items() if k not in dropped})
    if programs := find_idle_venv(project):
        variables["PATH"] = os.pathsep.join((str(programs), *os.get_exec_path()))
    return given.replace(
        client=client,
        agent=agent,
        acp=acp,
        confine=given.confine and config.confine,
        model=given.model or (config.model if is_configured else ""),
        agent_args=given.agent_args or (tuple(config.agent_args) if is_configured else ()),
        variables={k: v for k, v in variables.items() if _is_text(k + v)},
        secrets=(*secrets, *(k for k, v in variables.items() if _is_text(k) and not _is_text(v))),
    )


def find_idle_venv(project: Path) -> Path | None:
    """Without the project's own pytest, another would test an installed copy of its code."""
    programs = project / ".venv/bin"
    is_chosen = "VIRTUAL_ENV" in os.environ or str(programs) in os.get_exec_path()
    if is_chosen or not (programs / "pytest").exists():
        return None
    return None if ask_git(project, "ls-files", "--", ".venv") else programs


def _is_text(value: str) -> bool:
    return value.encode(errors="replace").decode() == value


def require_client(launch: Launch) -> None:
    # The shell is asked, since the first word may be its own, such as `cd`.
    if program := re.match(r"\s*([\w.+-]+)(?:\s|$)", launch.acp):
        lookup = build_shell_argv("command -v --", (program[1],))
        if subprocess.run(
            lookup, env=os.environ | launch.variables, capture_output=True
        ).returncode:
            raise UserError(f"`{program[1]}` is not on your PATH. Install it, or correct --acp.")
    if launch.client and not shutil.which(launch.client):
        raise UserError(
            f"`{launch.client}` is not on your PATH. Install {CLIENTS[launch.client].title}, or "
            "choose another agent with --client or --agent."
        )
    require_version(launch.client)


def require_sandbox(launch: Launch) -> None:
    if launch.confine and (fault := sandbox.find_fault()):
        raise UserError(
            f"The agent's code can't be confined: {fault}. {sandbox.REMEDY} "
            "To run that code with all your rights instead, add --unconfined."
        )


def preview_regression(task: Task) -> str:
    """Before the task has a loop, the checkout stands in for its worktree."""
    if not task.spec.derive_regression:
        return task.spec.regression
    return derive_regression(Path(task.project), task.spec.verifier)


def preview_driver(launch: Launch, task: Task, scratch: Path) -> Driver:
    commands = task.spec.verifier, preview_regression(task)
    request = TurnRequest(launch, commands, scratch, project=Path(task.project))
    return choose_driver(launch)(request)


def describe_agent(launch: Launch, task: Task, scratch: Path) -> str:
    other = "Your ACP agent" if launch.acp else "Your --agent command"
    who = CLIENTS[launch.client].title if launch.client else other
    return f"{who} runs {preview_driver(launch, task, scratch).describe_mode()}."
