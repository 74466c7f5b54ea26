"""Snapshots of the working tree that leave the index, HEAD, branches and stash alone."""

import os
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from wrought_tui.errors import UserError
from wrought_tui.git.checkpoints import raw, spool, trees
from wrought_tui.git.checkpoints.store import OLD_REFS, SAVED_REFS, CheckpointStore, point_git_at
from wrought_tui.git.checkpoints.trees import FileChange, ProjectLocation, Snapshot, TreeDiff
from wrought_tui.git.command import (
    GIT,
    ask_git,
    git_environment,
    git_error,
    join_records,
    run_git,
    split_records,
)
from wrought_tui.git.queries import current_branch, find_tree, resolve_commit
from wrought_tui.git.work_files import is_ignored_folder, is_never_work
from wrought_tui.system.faults import describe_error
from wrought_tui.system.files import write_atomically
from wrought_tui.system.swap import FileState, read_state

__all__ = ["SAVED_REFS", "Checkpoints", "FileChange", "Snapshot"]

_LOCATIONS: dict[Path, ProjectLocation] = {}


class Checkpoints:
    def __init__(self, place: ProjectLocation) -> None:
        self.root = place.root
        self._store = CheckpointStore.find(place.top, place.objects)
        self._place = place
        self._find_objects()
        self._comparisons: dict[tuple[str, str], TreeDiff] = {}

    @classmethod
    def open(cls, root: Path) -> Self | None:
        """Return None without git, outside a repository, or in a folder that git ignores."""
        root = root.resolve()
        # A worker opens its checkpoints at every stop.
        if (known := _LOCATIONS.get(root)) and os.access(known.index_file, os.W_OK):
            return cls(known)
        questions = ("--is-inside-work-tree", "--show-object-format", "--show-cdup")
        paths = ("--git-path", "objects", "--git-path", "index")
        answer = ask_git(root, "rev-parse", *questions, *paths)
        if answer is None or not answer.startswith("true\n") or is_ignored_folder(root):
            return None
        _, object_format, way_up, objects, index = answer.split("\n", 4)
        top = (root / way_up).resolve()
        prefix = f"{root.relative_to(top)}/" if way_up else ""
        id_length = 64 if object_format == "sha256" else 40
        _LOCATIONS[root] = ProjectLocation(
            root, top, prefix, root / index, root / objects, id_length, {}
        )
        return cls(_LOCATIONS[root])

    def _find_objects(self) -> None:
        ours = [self.root / spool.SPOOL, *([self._store.objects] if self._store else [])]
        if self._store and os.access(self._store.objects, os.W_OK):
            ours.reverse()  # The first gets the writes, and outranks the others.
        folders = [*filter(os.path.isdir, ours), self._place.objects]
        self._place = self._place._replace(variables=point_git_at(folders))

    def snapshot(self, base: str = "") -> Snapshot:
        """`base` is the tree whose files count as tracked. By default it is HEAD's."""
        self._store = CheckpointStore.make(self._place.top, self._place.objects) or self._store
        if self._store and os.access(self._store.objects, os.W_OK):
            spool.import_objects(self.root, self._store.objects)
        else:
            try:
                (self.root / spool.SPOOL).mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UserError(describe_error(error)) from None
        self._find_objects()
        snapshot = trees.write_tree(
            self._place, self.list_paths(base or find_tree(self.root, "HEAD"))
        )
        return snapshot._replace(
            left_out=tuple(map(_escape_path, snapshot.left_out)),
            large_folders=tuple(map(_escape_path, snapshot.large_folders)),
            strays=tuple(map(_escape_path, snapshot.strays)),
        )

    def list_paths(self, tree: str) -> frozenset[str]:
        """Return a tree's files and folders. One that is lost has none."""
        # Every stop asks for the same tree, and reading a file is faster than running git.
        cached = self._store and self._store.locate_listing(tree)
        with suppress(OSError):
            if cached and (listing := cached.read_bytes()):
                return frozenset(split_records(listing))
        listing, options = b"", ("-rtz", "--name-only", tree)
        with suppress(UserError, OSError):
            if tree:
                listing = run_git(
                    self._place.top, "ls-tree", *options, variables=self._place.variables
                )
            if cached and listing:
                write_atomically(cached, listing)
        return frozenset(split_records(listing))

    def keep(self, tree: str, loop_id: str, name: str) -> None:
        """Make the tree last until its loop is pruned. One in the spool waits for a hook."""
        if self._store and os.access(self._store.objects, os.W_OK):
            self._store.keep(tree, loop_id, name)

    def has_loop(self, loop_id: str) -> bool:
        is_stored = self._store and self._store.locate(loop_id, "start").exists()
        return bool(is_stored or resolve_commit(self.root, f"{OLD_REFS}{loop_id}/start"))

    def export_files(self, tree: str, paths: Collection[str]) -> dict[str, str]:
        """Copy these files' blobs into the repository. Return their entries, as ls-tree gives."""
        top, variables = self._place.top, self._place.variables
        entries = {p: e for p, e in trees.list_entries(self._place, tree).items() if p in paths}
        if blobs := "".join(f"{e.split()[2]}\n" for e in entries.values() if " blob " in e):
            options = ("-q", "--stdout", "--window=0")
            pack = run_git(top, "pack-objects", *options, stdin=blobs.encode(), variables=variables)
            run_git(top, "unpack-objects", "-q", stdin=pack)
        return entries

    def changes(self, old_tree: str, new_tree: str) -> list[FileChange]:
        changes = self._compare(old_tree, new_tree).changes
        return [change._replace(path=_escape_path(change.path)) for change in changes]

    def diff(
        self,
        old_tree: str,
        new_tree: str,
        without: Collection[str] = (),
        *,
        only: Collection[str] = (),
        context: int = 3,
        renames: bool = False,
    ) -> Iterator[bytes]:
        """Yield a patch with project-relative paths, in pieces that may end within a line."""
        changes, hidden, _ = self._compare(old_tree, new_tree)
        hidden = [*hidden, *(c.path for c in changes if _escape_path(c.path) in without)]
        if len(changes) <= len(without):
            return
        command = (
            *(*GIT, "diff-tree", "-p", f"-U{context}", "--no-color", "--no-ext-diff"),
            "--find-renames" if renames else "--no-renames",
            *("--no-textconv", "--end-of-options", old_tree, new_tree, "--"),
            *(f":(literal){path}" for path in only),
            *(f":(exclude,literal){path}" for path in hidden),
        )
        try:
            process = subprocess.Popen(
                command,
                cwd=self._place.top,
                env=git_environment(self._place.top) | self._place.variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except OSError as error:
            raise git_error(self._place.top, "diff-tree", str(error)) from None
        with process:  # a reader that stops early closes the pipe, which ends git
            assert process.stdout
            while piece := process.stdout.read(1 << 16):
                yield piece
        if process.returncode:
            raise git_error(self._place.top, "diff-tree", f"exit code {process.returncode}")

    def list_changed_paths(self, old_tree: str, new_tree: str) -> dict[str, str]:
        """Map each changed path, as the file system spells it, to A, M or D."""
        changes = self._compare(old_tree, new_tree).changes
        return {change.path: change.status for change in changes if not is_never_work(change.path)}

    def list_edits(self, tree: str, paths: Collection[str]) -> list[str]:
        """Return the paths whose files differ from the tree's. This writes no object."""
        return trees.list_edits(self._place, tree, paths)

    def read_files(self, tree: str, paths: list[str]) -> dict[str, FileState]:
        """Return a tree's files as a checkout would write them, with git's filters applied."""
        place = self._place
        with trees.scratch_index() as variables:
            folder = Path(variables["GIT_INDEX_FILE"]).with_name("files")
            variables |= place.variables
            into = [f"--prefix={place.prefix}"] if place.prefix else []
            run_git(place.top, "read-tree", *into, "--end-of-options", tree, variables=variables)
            stdin = join_records([place.prefix + path for path in paths])
            options = (f"--prefix={folder}/", "-z", "--stdin")
            run_git(place.top, "checkout-index", *options, stdin=stdin, variables=variables)
            states = {path: read_state(folder / place.prefix, path) for path in paths}
        return {path: state for path, state in states.items() if state}

    def read_blob(self, tree: str, path: str) -> bytes:
        """Return a file as git holds it, with no filter applied."""
        place = self._place
        return run_git(place.top, "cat-file", "blob", f"{tree}:{path}", variables=place.variables)

    def search(self, texts: list[str]) -> list[tuple[str, str]]:
        """Return the path and the line of each place in a tracked file that holds a text."""
        output = run_git(
            self.root,
            *("grep", "-FIz", "--no-color", "--no-line-number", "--no-column", "--no-full-name"),
            *("--no-recurse-submodules", "-f", "-"),
            stdin=os.fsencode("\n".join(texts)),
            accept=(0, 1),
        )
        places = (line.partition("\0") for line in os.fsdecode(output).split("\n") if line)
        return [(name, line[:400]) for name, _, line in places]

    def list_unseen_changes(self, old_tree: str, new_tree: str) -> list[str]:
        """Return the submodules and big files that changed. `../` is the rest of the repository."""
        return sorted(set(map(_escape_path, self._compare(old_tree, new_tree).unseen)))

    def read_branch(self) -> str:
        """Return the present branch. Reading the file saves each stop a run of git."""
        with suppress(OSError):
            head = (self._place.index_file.parent / "HEAD").read_text(errors="replace").strip()
            if not head.endswith("/.invalid"):  # With reftable, the file is only a stub.
                return head.partition("ref: refs/heads/")[2]
        return current_branch(self.root)

    def keep_unusual(self, snapshot: Snapshot, loop_id: str, name: str) -> None:
        # A sandbox may forbid this. A rewind then gives the files as git has them.
        with suppress(OSError):
            raw.save(self._place, snapshot, loop_id, name)

    def prune(self) -> None:
        if self._store and os.access(self._store.objects, os.W_OK):
            raw.forget(self.root, filter(str.isalnum, self._store.prune()))

    def _compare(self, old_tree: str, new_tree: str) -> TreeDiff:
        if old_tree == new_tree:
            return TreeDiff([], [], [])
        if (old_tree, new_tree) not in self._comparisons:
            self._comparisons[old_tree, new_tree] = trees.compare(self._place, old_tree, new_tree)
        return self._comparisons[old_tree, new_tree]


def _escape_path(path: str) -> str:
    """Escape a name that is not UTF-8, so that it can be stored as JSON."""
    return os.fsencode(path).decode(errors="backslashreplace")
