"""A user who saves, commits and stashes at random, and knows every line that they wrote."""

import itertools
import os
import re
import subprocess
import time
from contextlib import suppress

from tests.git.repositories import git
from wrought_tui.system.paths import state_folder
from wrought_tui.system.swap.renames import exchange

_LINE = re.compile(r"mine-\d+-end")


class BusyUser:
    def __init__(self, root, names):
        self.root, self.names = root, names
        self.written = set()
        """Without the lines that they overwrote themselves."""
        self.also = []
        """Other files that may hold their lines."""
        self.numbers = itertools.count()
        self.actions = [self.append, self.overwrite, self.save_by_rename, self.commit, self.stash]

    def work(self, rng, steps, pause=0.06):
        for _ in range(steps):
            time.sleep(rng.uniform(0, pause))  # Not a wait: this picks the moment.
            rng.choice(self.actions)(self.root / rng.choice(self.names))

    def _make_line(self):
        self.written.add(line := f"mine-{next(self.numbers)}-end")
        return f"{line}\n"

    def append(self, path):
        with path.open("a") as file:
            file.write(self._make_line())

    def overwrite(self, path):
        with path.open("a+") as file:
            file.seek(0)
            self.written -= set(_LINE.findall(file.read()))
            file.truncate(0)
            file.write(self._make_line())

    def save_by_rename(self, path):
        """The exchange shows exactly which text the save replaced."""
        draft = self.root.parent / "draft"
        draft.write_text(self._make_line())
        if exchange(draft, path):
            self.written -= set(_LINE.findall(draft.read_text()))
        else:
            try:
                os.link(draft, path)
            except FileExistsError:
                self.written -= set(_LINE.findall(draft.read_text()))
        draft.unlink()

    def commit(self, _):
        git(self.root, "commit", "-qam", "Mine", check=False)

    def stash(self, _):
        git(self.root, "stash", check=False)

    def list_lost(self):
        """Return the lines that are in no file, commit, stash or kept copy."""
        copies = state_folder().glob("**/kept/**/*")
        files = [*(self.root / name for name in self.names), *self.also, *copies]
        texts = [path.read_text(errors="replace") for path in files if path.is_file()]
        texts.append(git(self.root, "log", "-p", "--branches"))
        with suppress(subprocess.CalledProcessError):
            texts.append(git(self.root, "log", "-p", "-m", "--walk-reflogs", "refs/stash"))
        return self.written - set(_LINE.findall("\n".join(texts)))
