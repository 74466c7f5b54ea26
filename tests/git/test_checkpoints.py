import os
import shutil
from pathlib import Path

import pytest

from tests.git.repositories import commit, contents, git, repository, write
from wrought_tui.errors import UserError
from wrought_tui.git.checkpoints import Checkpoints, FileChange
from wrought_tui.git.checkpoints.restore import plan_restore
from wrought_tui.git.task_trees import overlay
from wrought_tui.system import swap
from wrought_tui.system.paths import state_folder

BIG = b"x" * 6_000_000
FILES = {"a.py": "one\n", "lib/b.py": "two\n"}


@pytest.fixture(params=["plain", "no commits", "worktree", "subfolder", "new subfolder"])
def root(request, tmp_path):
    top = tmp_path / "repo"
    if request.param == "plain":
        return repository(top, FILES)
    if request.param == "worktree":
        git(repository(top, FILES), "worktree", "add", tmp_path / "second")
        return tmp_path / "second"
    folder = top if request.param == "no commits" else top / "apps/my [shop]"
    repository(top, None if folder == top else {"outside.py": ""})
    write(folder, FILES)
    if request.param == "subfolder":
        commit(top, {})
    return folder


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "repo", FILES)


class Before:
    """A snapshot to compare the present with."""

    def __init__(self, root):
        self.checkpoints = Checkpoints.open(root)
        self.tree = self.checkpoints.snapshot().tree

    def now(self):
        return self.checkpoints.snapshot(self.tree).tree

    def changes(self):
        return {c.path: c.status for c in self.checkpoints.changes(self.tree, self.now())}

    def diff(self):
        return b"".join(self.checkpoints.diff(self.tree, self.now()))

    def restore(self, tree=None):
        root = self.checkpoints.root
        plan = plan_restore(self.checkpoints, tree or self.tree, self.now(), {})
        with swap.replace_files(root, plan.files, Path.home() / "undo"):
            return plan.stuck


def test_there_are_none_without_a_repository_or_git(tmp_path, repo, monkeypatch):
    write(repo, {".gitignore": "scratch/", "scratch/a": ""})
    assert Checkpoints.open(tmp_path) is None
    assert Checkpoints.open(repo / "scratch") is None
    monkeypatch.setenv("PATH", str(tmp_path))
    assert Checkpoints.open(repo) is None


def test_changes_diff_and_restore(root):
    before, files = Before(root), contents(root)
    write(root, {"a.py": "uno\ndos\n", "new/deep/c.bin": b"\0\1"})
    (root / "lib/b.py").unlink()
    edited, edited_files = before.now(), contents(root)
    assert before.checkpoints.changes(before.tree, edited) == [
        FileChange("a.py", "M", 2, 1),
        FileChange("lib/b.py", "D", 0, 1),
        FileChange("new/deep/c.bin", "A", 0, 0),
    ]
    assert b"+++ b/a.py\n@@ -1 +1,2 @@\n-one\n+uno\n" in before.diff()
    before.restore()
    assert contents(root) == files
    assert not (root / "new").exists()
    before.restore(edited)
    assert contents(root) == edited_files


def test_the_agent_commits(root):
    before = Before(root)
    commit(root, {"a.py": "new\n", "__pycache__/a.pyc": "", "docs/capsules/F1/run.log": ""})
    assert before.changes() == {"a.py": "M"}


def test_an_empty_project(tmp_path):
    (repository(tmp_path) / "app").mkdir()
    before = Before(tmp_path / "app")
    before.checkpoints.keep(before.tree, "loop", "start")
    write(tmp_path, {"app/a": ""})
    assert before.changes() == {"a": "A"}
    before.restore()
    assert list((tmp_path / "app").iterdir()) == []


def test_the_users_git_state_is_untouched(repo):
    def state():
        return {k: v for k, v in contents(repo / ".git").items() if not k.startswith(ours)}

    ours = "info/wrought-checkpoints"
    write(repo, {"a.py": "stashed"})
    git(repo, "stash")
    git(repo, "config", "core.splitIndex", "true")
    write(repo, {"a.py": "staged"})
    git(repo, "add", "a.py")
    write(repo, {".git/index.lock": "", ".git/hooks/reference-transaction": "#!/bin/sh\nexit 1"})
    (repo / ".git/hooks/reference-transaction").chmod(0o755)
    untouched = state()
    before = Before(repo)
    before.checkpoints.keep(before.tree, "loop", "start")
    write(repo, {"a.py": "edited", "new": ""})
    before.restore()
    assert state() == untouched


def test_our_files_and_caches_are_left_out(root):
    before = Before(root)
    ours = [".claude/wrought-loop-state.json", ".claude/wrought/lock", "docs/capsules/F1/run.log"]
    caches = ["lib/__pycache__/b.pyc", ".coverage", "node_modules/x/i.js", ".mypy_cache/x"]
    write(root, dict.fromkeys([*ours, *caches, "env3/pyvenv.cfg", "env3/lib/x.py"], ""))
    assert before.now() == before.tree
    before.restore()
    assert set(ours + caches) < set(contents(root))


def test_a_tracked_cache_folder_is_work(repo):
    commit(repo, {"node_modules/vendored.js": "1"})
    before = Before(repo)
    write(repo, {"node_modules/vendored.js": "22"})
    assert before.changes() == {"node_modules/vendored.js": "M"}


def test_a_file_that_grows_big_is_named_and_never_touched(root):
    before = Before(root)
    write(root, {"a.py": BIG, "new.bin": BIG, "lib/b.py": "edited\n"})
    assert before.checkpoints.snapshot().left_out == ("a.py", "new.bin")
    assert before.changes() == {"lib/b.py": "M"}
    assert before.diff().count(b"diff --git") == 1
    before.restore()
    assert contents(root) == {"a.py": BIG, "new.bin": BIG, "lib/b.py": b"two\n"}


def test_a_file_that_was_big_is_not_deleted(root):
    write(root, {"data.db": BIG})
    before = Before(root)
    write(root, {"data.db": "vacuumed"})
    before.restore()
    assert (root / "data.db").read_text() == "vacuumed"


def test_files_that_were_ignored_then_are_not_deleted(root):
    write(root, {".gitignore": ".env\nvendor/\n", ".env": "key", "vendor/.gitignore": "x"})
    before, files = Before(root), contents(root)
    write(root, {".gitignore": "", "lib/.gitignore": "!.env", "lib/.env": "other key"})
    before.restore()
    assert contents(root) == files | {"lib/.env": b"other key"}


def test_files_that_are_ignored_now_are_not_touched(repo):
    write(repo, {"notes": "old", "out": "a file"})
    before = Before(repo)
    (repo / "out").unlink()
    write(repo, {".gitignore": "notes\n*.o", "notes": "new", "out/a.o": "built", "b.o": ""})
    before.restore()
    assert (repo / "notes").read_text() == "new"
    assert {"out/a.o", "b.o"} < set(contents(repo))


def test_files_folders_and_links_trade_places(root, tmp_path):
    before, files = Before(root), contents(root)
    write(tmp_path, {"away/b.py": "not ours"})
    (root / "a.py").unlink()
    write(root, {"a.py/inner": ""})
    shutil.rmtree(root / "lib")
    (root / "lib").symlink_to(tmp_path / "away")
    assert before.changes() == {"a.py": "D", "a.py/inner": "A", "lib": "A", "lib/b.py": "D"}
    before.restore()
    assert contents(root) == files
    assert contents(tmp_path / "away") == {"b.py": b"not ours"}


def test_the_executable_bit_comes_back(repo):
    (repo / "a.py").chmod(0o755)
    before = Before(repo)
    (repo / "a.py").chmod(0o644)
    before.restore()
    assert os.access(repo / "a.py", os.X_OK)


def test_odd_file_names(root):
    names = ["a b", "-rf", "*", ":(top)x", 'q"\\', "tab\there", "new\nline", "naïve"]
    before, files = Before(root), contents(root)
    write(root, dict.fromkeys(names, "text\n"))
    assert before.changes() == dict.fromkeys(names, "A")
    before.restore()
    assert contents(root) == files


def test_a_name_that_is_not_utf8(repo):
    before = Before(repo)
    try:
        write(repo, {os.fsdecode(b"caf\xe9"): ""})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert before.changes() == {"caf\\xe9": "A"}


def test_an_edit_in_the_second_of_the_last_add(repo):
    git(repo, "config", "core.trustctime", "false")
    moment = (1_700_000_000, 1_700_000_000)
    os.utime(repo / "a.py", moment)
    git(repo, "add", "a.py")
    before = Before(repo)
    write(repo, {"a.py": "eno\n"})
    for name in ("a.py", ".git/index"):
        os.utime(repo / name, moment)
    assert before.changes() == {"a.py": "M"}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_edits_that_git_was_told_to_overlook(repo, flag):
    git(repo, "update-index", flag, "a.py")
    before = Before(repo)
    write(repo, {"a.py": "edited"})
    assert before.changes() == {"a.py": "M"}


def test_a_sparse_checkout(repo):
    before = Before(repo)
    git(repo, "sparse-checkout", "set", "--sparse-index", "other")
    write(repo, {"a.py": "edited", "elsewhere/new": ""})
    assert before.changes() == {"a.py": "M", "elsewhere/new": "A"}
    before.restore()
    assert contents(repo) == {"a.py": b"one\n"}


@pytest.mark.parametrize("folder", [".", "lib"])
def test_during_a_merge_conflict(repo, folder):
    before = Before(repo / folder)
    git(repo, "checkout", "-b", "side")
    commit(repo, dict.fromkeys(FILES, "side"))
    git(repo, "checkout", "main")
    commit(repo, dict.fromkeys(FILES, "main"))
    git(repo, "merge", "side", check=False)
    assert b"+<<<<<<<" in before.diff()


def test_nested_repositories_are_left_alone(repo):
    before = Before(repo)
    write(repository(repo / "empty"), {"x": ""})
    repository(repo / "full", {"y": ""})
    git(repo, "add", "full")
    assert before.changes() == {}
    before.restore()
    assert {"empty/x", "full/y"} < set(contents(repo))


def test_the_diff_ignores_the_users_display_settings(repo):
    for name in ("diff.external", "diff.mine.textconv"):
        git(repo, "config", name, "false")
    git(repo, "config", "color.ui", "always")
    write(repo, {".gitattributes": "* diff=mine"})
    before = Before(repo)
    write(repo, {"a.py": "line\n" * 100_000})
    assert b"\n-one\n+line\n" in before.diff()
    pieces = before.checkpoints.diff(before.tree, before.now())
    assert len(next(pieces)) < 100_000
    pieces.close()


def test_a_kept_tree_survives_garbage_collection(repo):
    write(repo, {"a.py": "never committed"})
    before = Before(repo)
    before.checkpoints.keep(before.tree, "odd id..lock", "3")
    write(repo, {"a.py": "later"})
    git(repo, "gc", "--prune=now")
    before.restore()
    assert (repo / "a.py").read_text() == "never committed"


def test_a_lost_tree_is_a_problem(repo):
    before = Before(repo)
    with pytest.raises(UserError, match="git diff-tree failed in"):
        before.restore("1" * 40)


def test_a_kept_tree_survives_an_amend_and_a_move(repo):
    before = Before(repo)
    before.checkpoints.keep(before.tree, "loop", "start")
    commit(repo, {"lib/b.py": "committed"})
    before.checkpoints.keep(second := before.now(), "loop", "1")
    git(repo, "checkout", "--orphan", "anew")
    commit(repo, dict.fromkeys(FILES, "amended"))
    git(repo, "branch", "-D", "main")
    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "gc", "--prune=now")
    moved = Checkpoints.open(repo.rename(repo.with_name('odd: "name"')))
    assert b"-two\n+committed" in b"".join(moved.diff(before.tree, second))
    assert moved.read_blob(second, "a.py") == b"one\n"


def test_old_refs_move_out_and_loops_that_are_old_and_not_among_the_newest_go(repo, monkeypatch):
    trees = {}
    for day in range(1, 23):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2020-01-{day:02}T12:00:00Z")
        write(repo, {"a.py": f"day {day}"})
        git(repo, "add", "a.py")
        trees[day] = git(repo, "write-tree")
        old = git(repo, "commit-tree", "-m", "Old", trees[day])
        git(repo, "update-ref", f"refs/wrought/day{day}/start", old)
    git(repo, "update-ref", "refs/wrought/saved/vat/1", "HEAD")
    before = Before(repo)
    assert before.checkpoints.read_blob(trees[2], "a.py") == b"day 2"
    before.checkpoints.keep(before.tree, "day1", "undo")
    assert git(repo, "for-each-ref", "--format=%(refname)", "refs/wrought").split() == [
        "refs/wrought/saved/vat/1"
    ]
    git(repo, "gc", "--prune=now")
    for path in state_folder().glob("checkpoints/*/objects/*/*"):
        os.utime(path, (0, 0))
    before.checkpoints.prune()
    kept = [day for day in trees if before.checkpoints.has_loop(f"day{day}")]
    assert kept == [1, *range(4, 23)]
    assert all(before.checkpoints.read_blob(trees[n], "a.py") == b"day %d" % n for n in kept)
    with pytest.raises(UserError):
        before.checkpoints.read_blob(trees[2], "a.py")


def test_an_overlay_copies_only_its_paths_into_the_repository(repo):
    write(repo, {"a.py": "fixed", "private": "mine"})
    tree = overlay(repo, git(repo, "rev-parse", "HEAD"), "", Before(repo).tree, {"a.py"})
    assert git(repo, "show", f"{tree}:a.py") == "fixed"
    assert git(repo, "hash-object", "private") not in git(
        repo, "cat-file", "--batch-all-objects", "--batch-check"
    )
