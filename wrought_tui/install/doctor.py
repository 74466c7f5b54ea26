"""`doctor`: proving that the registered hooks work, and saying how to mend what doesn't."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wrought_tui import config
from wrought_tui.clients.fields import text
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.install import hooks, probe
from wrought_tui.install.registrations import ClientSettings, Registration
from wrought_tui.loop.model import DEFAULT_TIMEOUT
from wrought_tui.store.layout import Store
from wrought_tui.store.transaction import LoopFile
from wrought_tui.wrought.dot_wrought import read_dot_wrought


class Diagnosis(NamedTuple):
    text: str
    """For a fault, with its remedy."""
    ok: bool = False


def examine(root: Path, client_name: str | None = None) -> Iterator[Diagnosis]:
    """Without a name, every client that has our hooks."""
    surveys = [
        ClientSettings(c, root) for name, c in CLIENTS.items() if client_name in (None, name)
    ]
    in_use = [survey for survey in surveys if survey.registrations()]
    if not in_use:
        yield from (Diagnosis(fault) for survey in surveys for fault in survey.unreadable)
        flag = f" --client {client_name}" if client_name else ""
        yield Diagnosis(f"No hooks are registered for {root}. Run `wrought-tui init{flag}`.")
    for read in (config.read_config, lambda: read_dot_wrought(root), LoopFile(Store(root)).read):
        try:
            read()
        except UserError as problem:
            yield Diagnosis(str(problem))
    for survey in in_use:
        for finding in _examine_client(survey):
            yield finding._replace(text=f"{survey.client.title}: {finding.text}")


def _examine_client(survey: ClientSettings) -> Iterator[Diagnosis]:
    registrations = survey.registrations()
    for registration in registrations:
        yield from _examine_registration(survey, registration)
    if len(registrations) > 1:
        places = " and ".join(str(registration.path) for registration in registrations)
        yield Diagnosis(
            f"The hooks are registered twice: in {places}. Keep one: run `wrought-tui init "
            "--remove` (with --user for your own settings), or disable the plugin."
        )
    for path in survey.wroughts_hooks():
        yield Diagnosis(
            f"wrought's own Stop hook is also registered in {path}, so each stop runs the "
            "verifier twice. Run `wrought-tui init --yes` to replace it."
        )
    yield from map(Diagnosis, survey.wroughts_plugin())
    yield from map(Diagnosis, dict.fromkeys(survey.unreadable))
    yield from map(Diagnosis, survey.client.setup.troubles(survey.root, survey.settings))


def _examine_registration(survey: ClientSettings, found: Registration) -> Iterator[Diagnosis]:
    client, remedy = survey.client, _remedy(survey, found)
    for path in hooks.recorded_paths(found.stop):
        if not path.exists():
            what = "gate" if path.suffix == ".sh" else "interpreter"
            yield Diagnosis(f"The {what} {path}, named in {found.path}, has moved. {remedy}")

    wanted = hooks.entries(client, "project")
    lacking = [e for e in wanted if not any(map(hooks.is_ours, hooks.registered(found.fields, e)))]
    if lacking:
        yield Diagnosis(f"{found.path} lacks our hooks for {', '.join(lacking)}. {remedy}")

    timeout = found.stop.get("timeout")
    seconds: float = client.setup.default_timeout
    if isinstance(timeout, int | float):
        seconds = timeout / client.setup.timeout_units_per_second
    if seconds <= (needed := _longest_stop(survey.root)):
        yield Diagnosis(
            f"The hook timeout in {found.path} is {seconds:g} s, but the verifier and the wait "
            f"may take {needed:g} s. The agent would then stop unverified. {remedy}"
        )

    if _may_have_come_with_a_clone(survey, found):
        yield Diagnosis(f"git tracks {found.path}, so its command was not tried. {remedy}")
    elif failure := probe.failure(client, found):
        yield Diagnosis(f"The hook in {found.path} fails on a scratch loop ({failure}). {remedy}")
    else:
        yield Diagnosis(f"The hook in {found.path} failed, then passed, a scratch loop.", ok=True)


def _remedy(survey: ClientSettings, found: Registration) -> str:
    if found.plugin_folder:
        return "Update the plugin, and put wrought-tui-hook on PATH (`pipx ensurepath`)."
    user = " --user" if found.path == survey.client.setup.settings_file(None) else ""
    return f"Run `wrought-tui init --client {survey.client.name}{user}` again."


def _may_have_come_with_a_clone(survey: ClientSettings, found: Registration) -> bool:
    if found.plugin_folder or found.path == survey.client.setup.settings_file(None):
        return False
    ours = hooks.entries(survey.client, "project")[hooks.stop_event(survey.client)]
    return text(found.stop, "command") != ours["command"] and queries.is_tracked(found.path)


def _longest_stop(root: Path) -> float:
    """In seconds, for the open loop or the next one."""
    seconds = DEFAULT_TIMEOUT
    # A file that can't be read is reported by itself.
    with contextlib.suppress(UserError):
        seconds = read_dot_wrought(root).timeout or seconds
    with contextlib.suppress(UserError):
        if (loop := LoopFile(Store(root)).read()) and loop.active:
            steps = 2 if loop.regression_command else 1
            seconds = max(seconds, steps * loop.timeout + loop.wait)
    return seconds
