import shutil

import pytest

from tests.git.repositories import commit, git, repository, write
from wrought_tui.git.excludes import ignore_locally, unignore_locally
from wrought_tui.git.queries import (
    commit_subject,
    current_branch,
    fingerprint,
    is_tracked,
    other_worktrees,
)


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "repo", {"a.py": "one\n", "app/b.py": "two\n"})


def assert_neutral_answers(root):
    assert current_branch(root) == ""
    assert other_worktrees(root) == []
    assert commit_subject(root, "abc1234") is None
    assert fingerprint(root) is None
    ignore_locally(root, ["x"])
    unignore_locally(root, ["x"])


def test_without_a_repository(tmp_path):
    write(tmp_path, {"a": ""})
    assert_neutral_answers(tmp_path)
    assert not is_tracked(tmp_path / "a")


def test_without_git_a_file_in_a_repository_may_be_tracked(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo))
    assert_neutral_answers(repo)
    assert is_tracked(repo / "new")


def test_a_repository_that_git_rejects_may_track_anything(repo):
    write(repo, {".git/config": "[broken"})
    assert is_tracked(repo / "new")


def test_tracked_files(repo):
    write(repo, {"*.py": ""})
    (repo / "link").symlink_to("app")
    (repo / "alias").symlink_to("a.py")
    assert all(is_tracked(repo / name) for name in ("a.py", "app", "link/b.py", "alias"))
    assert not any(is_tracked(repo / name) for name in ("*.py", "missing", "missing/a.py"))


def test_a_file_in_a_submodule_is_tracked(repo, tmp_path):
    other = repository(tmp_path / "other", {"state.json": "test_inside"})
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", other, ".vendor")
    assert is_tracked(repo / ".vendor/state.json")
    assert other_worktrees(repo / ".vendor") == []
    before = fingerprint(repo)
    write(repo, {".vendor/state.json": "edited"})
    assert fingerprint(repo) != before
    (repo / ".vendor/.git").unlink()
    (repo / ".vendor/.git").mkdir()
    assert fingerprint(repo)


def test_inherited_variables_do_not_redirect_git(repo, tmp_path, monkeypatch):
    other = repository(tmp_path / "other")
    monkeypatch.setenv("GIT_DIR", str(other / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other / "index"))
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    assert is_tracked(repo / "a.py")


def test_branch(repo, tmp_path):
    assert current_branch(repo) == current_branch(repository(tmp_path / "empty")) == "main"
    git(repo, "checkout", "--detach")
    assert current_branch(repo) == ""


def test_worktrees_name_the_same_folder(repo, tmp_path):
    assert other_worktrees(repo) == []
    for name in ("second one", "gone"):
        git(repo, "worktree", "add", "--detach", tmp_path / name)
    shutil.rmtree(tmp_path / "gone")
    assert other_worktrees(repo / "app") == [tmp_path / "second one/app"]
    assert other_worktrees(tmp_path / "second one") == [repo]


def test_commit_subject(repo):
    sha = commit(repo, {"a.py": "new"}, "Round café prices\n\nBecause.")
    git(repo, "branch", "deadbeef")
    assert commit_subject(repo, sha) == commit_subject(repo, sha[:7].upper()) == "Round café prices"
    for other in ("deadbeef", "HEAD", "--all", "0" * 40, git(repo, "rev-parse", "HEAD:a.py")):
        assert commit_subject(repo, other) is None


@pytest.mark.parametrize("folder", [".", "app", "odd [1]*"])
def test_ignoring_locally_is_repeatable_and_can_be_undone(repo, folder):
    exclude = repo / ".git/info/exclude"
    exclude.write_text("mine\n")
    root = repo / folder
    write(root, {".claude/wrought/lock": "", "deep/x.tmp": ""})
    write(repo, {"elsewhere/.claude/wrought/lock": ""})
    patterns = [".claude/wrought/", "*.tmp"]
    for _ in range(2):
        ignore_locally(root, patterns)
    assert git(repo, "ls-files", "-o", "--exclude-standard") == "elsewhere/.claude/wrought/lock"
    assert len(exclude.read_text().splitlines()) == 3
    unignore_locally(root, patterns)
    assert exclude.read_text() == "mine\n"


def test_ignoring_from_a_worktree_keeps_an_unfinished_line(repo, tmp_path):
    write(repo, {".git/info/exclude": "mine"})
    git(repo, "worktree", "add", tmp_path / "second")
    ignore_locally(tmp_path / "second", ["ours"])
    assert (repo / ".git/info/exclude").read_text() == "mine\nours\n"


def test_fingerprint_follows_content_only(repo):
    seen = [fingerprint(repo)]
    for change in ({"a.py": "eno\n"}, {"a.py": "neo\n"}, {"new": "1"}, {"new": "2"}):
        write(repo, change)
        seen.append(fingerprint(repo))
    (repo / "app/b.py").unlink()
    seen.append(fingerprint(repo))
    assert len(set(seen)) == len(seen)

    commit(repo, {})
    write(repo, {"__pycache__/a.pyc": "", ".coverage": "", ".claude/wrought/lock": ""})
    assert fingerprint(repo) == seen[-1]


def test_fingerprint_writes_nothing(repo):
    def times():
        return {path: path.stat().st_mtime_ns for path in repo.rglob("*")}

    write(repo, {"a.py": "one\n", "new": "text"})
    before = times()
    assert fingerprint(repo)
    assert times() == before


def test_a_project_that_its_repository_ignores_is_unknown(repo):
    write(repo, {".gitignore": "scratch/", "scratch/a.py": "test_a"})
    assert fingerprint(repo / "scratch") is None
