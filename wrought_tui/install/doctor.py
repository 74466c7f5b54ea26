import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wrought_tui import config, sandbox
from wrought_tui.clients.fields import text
from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.install import hooks, probe
from wrought_tui.install.registrations import ClientSettings, Registration, read_settings
from wrought_tui.interop.dot_wrought import read_dot_wrought
from wrought_tui.loop.fields import DEFAULT_TIMEOUT
from wrought_tui.sandbox.allow import read_users_allow
from wrought_tui.store.layout import Store
from wrought_tui.store.transaction import LoopFile


class Diagnosis(NamedTuple):
    text: str
    """For a fault, the text includes the remedy."""
    ok: bool = False
    is_note: bool = False
    """Worth knowing, but nothing is wrong with the hooks."""


def examine(root: Path, client_name: str | None = None) -> Iterator[Diagnosis]:
    """Examine the named client or, without a name, every client that has our hooks."""
    candidates = read_settings(root, client_name)
    in_use = [settings for settings in candidates if settings.find_registrations()]
    gaps = [gap for settings in candidates if (gap := settings.explain_missing_hooks())]
    yield from map(Diagnosis, gaps)
    if refusal := queries.explain_refusal(root):
        yield Diagnosis(f"Without git there are no checkpoints and no proof. {refusal}")
    if not (in_use or gaps):
        yield from (Diagnosis(fault) for settings in candidates for fault in settings.unreadable)
        flag = f" --client {client_name}" if client_name else ""
        yield Diagnosis(f"No hooks are registered for {root}. Run `wrought-tui init{flag}`.")
    yield from _examine_confinement()
    for read in (lambda: read_dot_wrought(root), LoopFile(Store(root)).read):
        try:
            read()
        except UserError as error:
            yield Diagnosis(str(error))
    for settings in in_use:
        for diagnosis in _examine_client(settings):
            yield diagnosis._replace(text=f"{settings.client.title}: {diagnosis.text}")


def _examine_confinement() -> Iterator[Diagnosis]:
    try:
        read_users_allow(settings := config.read_config())
    except UserError as error:
        yield Diagnosis(str(error))
        return
    if not settings.confine:
        yield Diagnosis(f"Confinement is off in {config.config_path()}.", True, is_note=True)
    elif fault := sandbox.find_fault():
        need = "`run`, and loops under a client's sandbox, need confinement"
        yield Diagnosis(f"{need}, but {fault}. {sandbox.REMEDY}", True, is_note=True)
    else:
        yield Diagnosis(f"{sandbox.NAME} can confine an agent's code.", ok=True)


def _examine_client(settings: ClientSettings) -> Iterator[Diagnosis]:
    registrations = settings.find_registrations()
    for registration in registrations:
        yield from _examine_registration(settings, registration)
    # A worktree's own file may repeat the main checkout's command, which then runs once.
    if len({text(registration.stop, "command") for registration in registrations}) > 1:
        places = " and ".join(str(registration.path) for registration in registrations)
        yield Diagnosis(
            f"The hooks are registered twice: in {places}. Keep one: run `wrought-tui init "
            "--remove` (with --user for your own settings), or disable the plugin."
        )
    for path in settings.find_wrought_hooks():
        yield Diagnosis(
            f"wrought's own Stop hook is also registered in {path}, so each stop runs the "
            "verifier twice. Run `wrought-tui init --yes` to replace it."
        )
    yield from map(Diagnosis, settings.warn_of_wrought_plugin())
    yield from map(Diagnosis, dict.fromkeys(settings.unreadable))
    yield from map(Diagnosis, settings.client.setup.find_faults(settings.root, settings.settings))


def _examine_registration(settings: ClientSettings, found: Registration) -> Iterator[Diagnosis]:
    client = settings.client
    is_users = found.path == client.setup.settings_file(None)
    remedy = f"Run `wrought-tui init --client {client.name}{' --user' if is_users else ''}` again."
    if found.plugin_folder:
        remedy = "Update the plugin, and put wrought-tui-hook on PATH (`pipx ensurepath`)."
    for path in hooks.find_recorded_paths(found.stop):
        if not path.exists():
            what = "gate" if path.suffix == ".sh" else "interpreter"
            yield Diagnosis(f"The {what} {path}, named in {found.path}, has moved. {remedy}")

    wanted = hooks.build_entries(client, "project")
    lacking = [
        e for e in wanted if not any(map(hooks.is_ours, hooks.list_entries(found.fields, e)))
    ]
    if lacking:
        yield Diagnosis(f"{found.path} lacks our hooks for {', '.join(lacking)}. {remedy}")

    timeout = found.stop.get("timeout")
    seconds: float = client.setup.default_timeout
    if isinstance(timeout, int | float):
        seconds = timeout / client.setup.timeout_units_per_second
    if seconds <= (needed := _estimate_longest_stop(settings.root)):
        yield Diagnosis(
            f"The hook timeout in {found.path} is {seconds:g} s, but the verifier and the wait "
            f"may take {needed:g} s. The agent would then stop unverified. {remedy}"
        )

    # A project's command that this `init` would not write may have come with a clone.
    foreign = text(found.stop, "command") != wanted[hooks.stop_event(client)]["command"]
    if foreign and not (found.plugin_folder or is_users) and queries.is_tracked(found.path):
        tracks = "may track" if queries.explain_refusal(found.path.parent) else "tracks"
        yield Diagnosis(f"git {tracks} {found.path}, so its command was not tried. {remedy}")
    elif failure := probe.find_fault(client, found):
        yield Diagnosis(f"The hook in {found.path} fails on a scratch loop ({failure}). {remedy}")
    else:
        yield Diagnosis(f"The hook in {found.path} failed, then passed, a scratch loop.", ok=True)


def _estimate_longest_stop(root: Path) -> float:
    """Return the seconds that a stop with no proof may take, in the open loop or the next."""
    seconds = DEFAULT_TIMEOUT
    # A file that can't be read is reported by itself.
    with contextlib.suppress(UserError):
        seconds = read_dot_wrought(root).timeout or seconds
    with contextlib.suppress(UserError):
        if (loop := LoopFile(Store(root)).read()) and loop.active:
            steps = 2 if loop.regression_command else 1
            seconds = max(seconds, steps * loop.timeout + loop.wait)
    return seconds
