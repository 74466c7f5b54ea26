import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from wrought_tui.clients.client import Client
from wrought_tui.clients.fields import table
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.git.excludes import ignore_locally, unignore_locally
from wrought_tui.install import hooks, skills
from wrought_tui.install.registrations import ClientSettings, has_our_hooks, is_registered
from wrought_tui.install.settings import SettingsFile
from wrought_tui.install.undo_record import UndoRecord, locate_record
from wrought_tui.system import paths
from wrought_tui.text import pluralize

STATE_PATTERNS = (f"/{paths.STATE_FILE}", f"/{paths.PRIVATE_FOLDER}/")


def install(client: Client, root: Path, *, user: bool, confirm: Callable[[str], bool]) -> list[str]:
    """Register with the client, and return the lines to print. Every question comes first."""
    if not user:
        root = _choose_root(client, root)
    if not user and root == Path.home().resolve():
        raise UserError(
            f"{root} is your home folder. Run `init` inside a project, or `init --user` for all."
        )
    scope = None if user else root
    target = SettingsFile.read(client.setup.settings_file(scope))
    existing = ClientSettings(client, root, only=target.path if user else None)
    replacing = existing.find_wrought_hooks()
    for path in replacing:
        if not confirm(
            f"wrought's own Stop hook is registered in {path}. With both, each stop would run "
            "the verifier twice. Replace that one entry?"
        ):
            raise UserError("Nothing was changed: the two hooks can't share a loop.")

    is_repeat = any(found.path == target.path for found in existing.find_registrations())
    record = UndoRecord.load(target.path) if is_repeat else UndoRecord()
    change = record.track(target)
    added = {k: v for k, v in client.setup.variables.items() if not existing.sets_variable(k)}
    change.variables |= added
    edited = {target.path: target} | {path: SettingsFile.read(path) for path in replacing}
    for path, entries in replacing.items():
        record.track(edited[path]).displaced = [dict(entry) for entry in entries]
    record.save(target.path)
    wanted = hooks.build_entries(client, "user" if user else "project")
    for path, settings in edited.items():
        fields = hooks.remove_entries(settings.fields, replacing.get(path, []).__contains__)
        if path == target.path:
            fields = hooks.add_ours(fields, wanted)
            if added:
                fields["env"] = {**table(fields, "env"), **added}
        settings.save(fields)

    skipped = list(skills.install(client, scope))
    written = skills.list_installed(client, scope)
    served = _list_served_worktrees(client, scope)
    for worktree in served:
        client.setup.own_folder(worktree).mkdir(exist_ok=True)
        skipped += skills.install(client, worktree)
    if not user:
        (root / paths.PRIVATE_FOLDER).mkdir(parents=True, exist_ok=True)
        personal = change.original is None or ".local." in target.path.name
        own_files = [*written, target.path] if personal else written
        ignore_locally(root, [*STATE_PATTERNS, *_make_ignore_patterns(root, own_files)])
    return [
        f"Registered the hooks for {client.title} in {target.path}.",
        *(f"Replaced wrought's Stop hook in {path}." for path in replacing),
        *(f"Set {name} to {value} there." for name, value in added.items()),
        f"Wrote {pluralize(len(written), 'skill')} to {client.setup.own_folder(scope) / 'skills'}.",
        *(f"Wrote them to the worktree {worktree} too." for worktree in served),
        *dict.fromkeys(skipped),
        *_list_cautions(existing, target.path),
        f"Next: {client.setup.next_step}",
        "Check it all with `wrought-tui doctor`.",
    ]


def _choose_root(client: Client, root: Path) -> Path:
    """Prefer the checkout that serves every worktree, but keep hooks that work here current."""
    is_read = client.setup.settings_file(root) in client.setup.settings_files(root)
    return root if is_read and has_our_hooks(client, root) else client.setup.find_hooks_root(root)


def _list_cautions(existing: ClientSettings, target: Path) -> Iterator[str]:
    yield from existing.unreadable
    yield from existing.warn_of_wrought_plugin()
    for other in existing.find_registrations():
        if other.path != target:
            yield f"The hooks are also registered in {other.path}. A stop still counts once."
    if refusal := queries.explain_refusal(existing.root):
        yield f"Without git there are no checkpoints and no proof. {refusal}"
    elif queries.is_tracked(target):
        yield f"git tracks {target}, which now names paths on this machine. Don't commit that."


def uninstall(client: Client, root: Path, *, user: bool) -> list[str]:
    if not has_our_hooks(client, root):
        root = client.setup.find_hooks_root(root)
    scope = None if user else root
    target = SettingsFile.read(client.setup.settings_file(scope))
    stripped = hooks.remove_entries(target.fields, hooks.is_ours)
    record = UndoRecord.load(target.path)
    written = skills.list_installed(client, scope)
    if stripped == target.fields and not (record.changes or written):
        return [f"Nothing to remove: the hooks are not registered in {target.path}."]

    # All are read first, so that one that doesn't parse leaves the others untouched too.
    for change, now in [(change, SettingsFile.read(change.path)) for change in record.changes]:
        change.undo(now, hooks.stop_event(client))
    if not record.changes:
        target.save(stripped)
    locate_record(target.path).unlink(missing_ok=True)
    for folder in (scope, *_list_served_worktrees(client, scope)):
        _remove_skills(client, folder)
    if not user:
        _stop_ignoring(root, written if target.path.exists() else [*written, target.path])
    return [
        f"Removed the hooks from {target.path}, and {pluralize(len(written), 'skill')}.",
        *(f"Put wrought's Stop hook back in {c.path}." for c in record.changes if c.displaced),
        *(
            f"The hooks for {other.title} remain. Add --client {name} to remove those."
            for name, other in CLIENTS.items()
            if other is not client and has_our_hooks(other, scope)
        ),
    ]


def _list_served_worktrees(client: Client, scope: Path | None) -> list[Path]:
    """Return the linked worktrees that need the client's folder to get this checkout's hooks."""
    if scope is None or not client.setup.needs_own_folder:
        return []
    others = queries.other_worktrees(scope)
    return [other for other in others if client.setup.find_hooks_root(other) == scope]


def _remove_skills(client: Client, scope: Path | None) -> None:
    written = skills.list_installed(client, scope)
    for path in written:
        path.unlink()
    own_folder = client.setup.own_folder(scope)
    _remove_if_empty([*(path.parent for path in written), own_folder / "skills", own_folder])


def _stop_ignoring(root: Path, gone: list[Path]) -> None:
    # All worktrees share the list of ignored files.
    others = [other for other in queries.other_worktrees(root) if is_registered(other)]
    kept = {at for at in gone for other in others if (other / at.relative_to(root)).exists()}
    gone = [path for path in gone if path not in kept]
    unignore_locally(root, _make_ignore_patterns(root, gone))
    if others or is_registered(root):
        return
    private = root / paths.PRIVATE_FOLDER
    _remove_if_empty([private, private.parent])
    if not (private.exists() or (root / paths.STATE_FILE).exists()):
        unignore_locally(root, STATE_PATTERNS)


def _make_ignore_patterns(root: Path, paths: list[Path]) -> list[str]:
    return [f"/{path.relative_to(root)}" for path in paths]


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            os.rmdir(folder)
