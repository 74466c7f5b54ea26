"""The known clients, and which one an event or a shell belongs to."""

from importlib import import_module
from typing import TYPE_CHECKING, cast

from wrought_tui.clients.client import Client, Environ
from wrought_tui.clients.events import Caller, HookEvent
from wrought_tui.clients.fields import Fields
from wrought_tui.errors import UserError

if TYPE_CHECKING:
    from wrought_tui.clients.driver import Driver
    from wrought_tui.task.spec import Launch

_FOLDERS = ("claude", "codex", "gemini")

CLIENTS: dict[str, Client] = {
    name: import_module(f"{__package__}.{name}.hooks").CLIENT for name in _FOLDERS
}
DEFAULT_CLIENT = "claude"
VERIFIER_VARIABLE = "WROUGHT_VERIFIER"
"""A verifier's environment has this, so that no test can act as the operator."""
AGENT_VARIABLE = "WROUGHT_AGENT"
"""A task's agent has this, so that it can't act as the operator, and its strays can be found."""
_PREFIXES = tuple(prefix for client in CLIENTS.values() for prefix in client.variable_prefixes)


def find_driver(client: str) -> "type[Driver]":
    """With no client, return the driver of `--agent CMD`. Imported here, as no stop needs one."""
    module = f"{client}.headless" if client else "command"
    return cast("type[Driver]", import_module(f"{__package__}.{module}").DRIVER)


def choose_driver(launch: "Launch") -> "type[Driver]":
    return find_driver("acp" if launch.acp else launch.client)


def parse_event(payload: Fields, environ: Environ, client: str | None = None) -> HookEvent | None:
    """Parse a hook's payload, or return None for an event that we ignore."""
    if client is None:
        senders = (name for name, known in CLIENTS.items() if known.recognises(payload))
        client = next(senders, DEFAULT_CLIENT)
    if client not in CLIENTS:
        raise UserError(
            f"The hook is registered for an unknown client, {client!r}. "
            f"Run `wrought-tui init --client NAME` with one of: {', '.join(CLIENTS)}."
        )
    return CLIENTS[client].parse(payload, environ)


def find_caller(environ: Environ) -> Caller | None:
    """Return the agent in whose shell this process runs, if there is one."""
    callers = _list_callers(environ)
    return _find_innermost(callers) if len(callers) > 1 else next(iter(callers), None)


def _list_callers(environ: Environ) -> list[Caller]:
    return [caller for client in CLIENTS.values() if (caller := client.caller(environ))]


def _find_innermost(callers: list[Caller]) -> Caller:
    """One agent runs inside another. Going up our parents, the inner one's variables end first."""
    import psutil  # only this rare case needs it

    try:
        for parent in psutil.Process().parents():
            inherited = _list_callers(parent.environ())
            if added := [caller for caller in callers if caller not in inherited]:
                callers = added
                break
    except (psutil.Error, OSError):
        pass
    return next((caller for caller in callers if CLIENTS[caller.client].hides_parents), callers[0])


def is_clients_variable(name: str, environ: Environ) -> bool:
    """Return whether a client set this variable. Some runners print less when they see one."""
    # Claude Code's sandbox has a proxy and a temporary folder that end with its command.
    from_sandbox = "SANDBOX_RUNTIME" in environ and (name == "TMPDIR" or "PROXY" in name.upper())
    return name.startswith(_PREFIXES) or name in ("AI_AGENT", "SANDBOX_RUNTIME") or from_sandbox
