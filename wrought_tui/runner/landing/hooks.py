"""Takes what is staged through the user's commit hooks. They run the agent's code, so confined."""

import os
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wrought_tui.engine.confinement import confine_for_task, is_confined
from wrought_tui.errors import UserError
from wrought_tui.git import clones
from wrought_tui.git.as_user import LOCATION_VARIABLES, NO_EDITOR
from wrought_tui.git.command import join_records, repository_top, run_git, split_records
from wrought_tui.process.run import ProcessKilled, run_command
from wrought_tui.process.supervisor import Command
from wrought_tui.runner.landing import hook_files
from wrought_tui.runner.landing.folder import LandingFolder
from wrought_tui.runner.landing.hook_files import FAILURE, GATES, MESSAGE_HOOKS, STARTERS
from wrought_tui.runner.landing.hook_output import Failure, guess_allow
from wrought_tui.runner.landing.refusals import Rejected
from wrought_tui.store.run_log import RunLog
from wrought_tui.system.files import read_foreign_text
from wrought_tui.task import reasons
from wrought_tui.text import clip, strip_controls

_MOST_TRIES = 4
_LEAST_SECONDS = 600
_LEAST_SECONDS_AFTER_HANG = 15
_PATIENCE = 10
_MOST_OUTPUT = 6000
_COMMON_MESSAGE = "fix: correct a fault"


@dataclass
class _Pace:
    """A hang is waited out once. It may be one change's doing, so the others still get a try."""

    has_hung: bool = False
    longest: float = 0

    def shorten(self, limit: float) -> float:
        enough = max(_LEAST_SECONDS_AFTER_HANG, _PATIENCE * self.longest)
        return min(limit, enough) if self.has_hung else limit

    def note(self, exit_code: int | None, seconds: float) -> None:
        if exit_code is None:
            self.has_hung = True
        else:
            self.longest = max(self.longest, seconds)


# One `run` or `land` is one process, however many lines it builds.
_paces: defaultdict[Path, _Pace] = defaultdict(_Pace)


class Hooks:
    def __init__(
        self, place: LandingFolder, folder: Path, names: Sequence[str], identity: dict[str, str]
    ) -> None:
        self._place, self._folder, self._names, self._identity = place, folder, names, identity
        self._top, self._task = place.top, place.task
        self._checkout = repository_top(Path(self._task.project)) or Path(self._task.project)
        self._log = place.files.folder / "hooks.log"
        self._brought = folder
        self._readable: list[Path] = []

    def apply(self, message: str) -> str:
        """Stage what the hooks rewrite, and return the message as they leave it."""
        changed = self._list("diff-index", "--cached", "--name-only", "HEAD", "--")
        self._place.set_up()
        self._log.unlink(missing_ok=True)
        with self._lend_packages():
            self._place.show()  # `setup` may have left links in the old one.
            self._brought = hook_files.bring_hooks(self._folder, self._checkout, self._top)
            strays = self._list("ls-files", "--others", "--directory", "--no-empty-directory")
            tree = self._write_tree()
            for _ in range(_MOST_TRIES):
                failure = self._commit(message, self._names)
                if failure and failure.exit_code is None:
                    raise Rejected(self._block("hangs", failure))
                edited = self._list("diff-files", "--name-only", "--ignore-submodules")
                self._stage([*{*edited} & {*changed}])
                if not failure:
                    message = self._take_commit(strays)
                    if "post-commit" in self._names:  # As in git, its result changes nothing.
                        self._run(["sh", "-c", '"$0"', str(self._brought / "post-commit")])
                    return message
                before, tree = tree, self._write_tree()
                if tree == before:
                    break
            assert failure
            raise Rejected(self._judge(failure, changed))

    @contextmanager
    def _lend_packages(self) -> Iterator[None]:
        lending = hook_files.lend_node_modules(self._checkout, self._top, self._task.prefix)
        with nullcontext(list[Path]()) if self._task.spec.setup else lending as self._readable:
            yield

    def _commit(self, message: str, names: Sequence[str]) -> Failure | None:
        """Commit our index in a new clone, so that no try sees what an earlier one did."""
        run_git(self._top, "checkout-index", "--all", "--force", "-u")
        self._place.show()
        clones.share_settings(self._top, self._checkout)
        hooks = hook_files.bring_hooks(self._folder, self._checkout, self._top)
        hook_files.write_starters(self._top, hooks, [name for name in names if name in GATES])
        settings = (f"core.hooksPath={self._top / STARTERS}", "commit.gpgSign=false", "gc.auto=0")
        options = ("--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-")
        argv = ["git", *(word for pair in settings for word in ("-c", pair)), "commit", *options]
        exit_code, output = self._run(argv, message)
        if not exit_code:
            return None if exit_code == 0 else Failure("", None, output)
        if noted := re.fullmatch(r"([a-z-]+) (\d{1,3})\n", read_foreign_text(self._top / FAILURE)):
            return Failure(noted[1], int(noted[2]), output)
        return Failure("", exit_code, output)

    def _run(self, argv: list[str], text: str = "") -> tuple[int | None, str]:
        files, lock = self._place.files, self._place.files.process_lock
        read, write, variables = (
            hook_files.lend_pre_commit(self._folder, self._checkout, files.sandbox)
            if is_confined(self._task)
            else hook_files.Environment([], [], {})
        )
        if not self._brought.is_relative_to(self._top):
            read += [self._folder, *(path.resolve() for path in self._folder.glob("*"))]
        inherited = {k: v for k, v in os.environ.items() if k not in LOCATION_VARIABLES}
        environ = inherited | NO_EDITOR | self._identity | variables
        # A hook may run the tests, so it has at least as long as they do.
        pace, began = _paces[self._folder], time.monotonic()
        limit = pace.shorten(max(self._task.spec.timeout or 0, _LEAST_SECONDS))
        with tempfile.TemporaryFile() as stdin, RunLog(self._log, append=True) as log:
            stdin.write(text.encode(errors="replace"))
            stdin.seek(0)
            command = Command(argv, self._top, environ, limit, stdin.fileno())
            command = confine_for_task(
                self._task, command, role="hooks", read=[*read, *self._readable], write=write
            )
            log.say("")
            lock.acquire()
            try:
                exit_code = run_command(command, lock, log.feed, lambda: None)
            except ProcessKilled:
                raise UserError("Its commit hooks were stopped.") from None
            finally:
                lock.release()
            pace.note(exit_code, time.monotonic() - began)
            log.flush()
            return exit_code, strip_controls(log.output()).strip()

    def _take_commit(self, strays: list[str]) -> str:
        """Stage what the hooks staged, unless it lay there before them. Return the message."""
        clone, branch = self._top / ".git", self._place.branch
        commit = read_foreign_text(clone / "refs/heads" / branch).strip()
        if not re.fullmatch("[0-9a-f]{40,64}", commit):
            raise UserError(f"A commit hook has left no commit on {branch}.")
        borrowed = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(clone / "objects")}
        options = ("--cached", "--name-only", "-z", "--end-of-options", commit)
        staged = split_records(run_git(self._top, "diff-index", *options, variables=borrowed))
        folders = tuple(path for path in strays if path.endswith("/"))
        self._stage([p for p in {*staged} - {*strays} if not f"{p}/".startswith(folders)])
        text = run_git(self._top, "cat-file", "commit", commit, variables=borrowed)
        return text.partition(b"\n\n")[2].decode(errors="replace")

    def _judge(self, failure: Failure, changed: list[str]) -> reasons.Rejection:
        """Only a refusal that another change or message could meet is worth an agent's turn."""
        if not failure.hook or failure.lacks_program(changed):
            return self._block("cannot start", failure)
        refused = reasons.HookRefused(output=clip(failure.output, _MOST_OUTPUT), log=str(self._log))
        run_git(self._top, "read-tree", "--reset", "-u", "HEAD")
        reads_message = failure.hook in MESSAGE_HOOKS
        for message in self._list_likely_messages() if reads_message else [_COMMON_MESSAGE]:
            with RunLog(self._log, append=True) as log:
                log.say(f"\n## {failure.hook}, on an empty commit\n\n")
            probe = self._commit(message, [failure.hook])
            if not probe or probe.exit_code is None:
                return refused
            if probe.wants_input:
                return self._block("hangs", probe)
            if probe.lacks_program() or probe.wants_network:
                return self._block("cannot start", probe)
            if failure.list_news(probe) if reads_message else failure.blames(changed, probe):
                return refused
        return self._block("refuses all", failure)

    def _list_likely_messages(self) -> list[str]:
        """The history may be older than the hook, so the commonest form is tried too."""
        return [
            *self._list("log", "-3", "--no-merges", "--no-show-signature", "--format=%B"),
            _COMMON_MESSAGE,
        ]

    def _block(
        self, why: Literal["cannot start", "refuses all", "hangs"], failure: Failure
    ) -> reasons.HookBlocked:
        stand_ins = {self._place.files.sandbox / "home": Path.home(), self._top: self._checkout}
        allow = guess_allow(failure, self._checkout, stand_ins) if is_confined(self._task) else None
        output = clip(failure.output, _MOST_OUTPUT)
        return reasons.HookBlocked(why=why, output=output, log=str(self._log), allow=allow)

    def _list(self, command: str, *options: str) -> list[str]:
        return split_records(run_git(self._top, command, "-z", *options))

    def _stage(self, paths: list[str]) -> None:
        if paths:
            options = ("--add", "--remove", "-z", "--stdin")
            run_git(self._top, "update-index", *options, stdin=join_records(sorted(paths)))

    def _write_tree(self) -> bytes:
        return run_git(self._top, "write-tree")
