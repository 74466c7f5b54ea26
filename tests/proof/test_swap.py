"""The swap must lose nothing."""

import os
import random
import shutil
import signal
import stat
import time

import psutil
import pytest

from tests.support import wait_for
from wrought_tui.errors import UserError
from wrought_tui.store.layout import Store
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system import swap
from wrought_tui.system.paths import project_state_folder
from wrought_tui.system.swap import FileState

FILE = stat.S_IFREG | 0o644


def read_tree(root):
    """Every path's mode and content, without git's files and ours."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", ".claude", "docs")]
        for name in folders + files:
            path = os.path.relpath(f"{folder}/{name}", root)
            found[path] = swap.read_state(root, path)
    return found


def make_awkward_change(project, verifier="grep -q new value"):
    """Commits old files, starts a loop, and changes them in every way that a path can change."""
    root = project.root
    project.git("config", "filter.strip.clean", "sed /^output/d")
    project.write(".gitattributes", "*.nb filter=strip\n")
    project.write(".gitignore", "*.log\n")
    for name in ("value", "gone/deep/file", "to_folder", "to_file/inner", "a.nb", "tool", "key"):
        project.write(name, "old\n")
    project.write("test_old.py", "old\n")
    (root / "link").symlink_to("value")
    project.commit()
    project.start(verifier, "--max-iterations", 500)
    shutil.rmtree(root / "gone")
    shutil.rmtree(root / "to_file")
    for name in ("to_folder", "link", "test_old.py"):
        (root / name).unlink()
    for name in ("value", "to_folder/inner", "to_file", "added/deep/file", "key", "tests/new.py"):
        project.write(name, "new\n")
    project.write("to_folder/ignored.log", "mine\n")
    project.write("a.nb", "new\noutput of a long run\n")
    (root / os.fsdecode(b"caf\xe9")).write_bytes(b"\xff\r\n")
    (root / "link").symlink_to("key")
    (root / "tool").chmod(0o755)
    (root / "key").chmod(0o600)
    (root / "added").chmod(0o700)
    for number in range(30):
        project.write(f"many/{number}", "new\n")
    return read_tree(root)


def test_every_kind_of_change_is_swapped_and_comes_back(project):
    mine = make_awkward_change(project)
    untouched = (project.root / ".gitignore").stat().st_mtime_ns
    project.stop()
    assert project.state["proof"] == "proven"
    assert read_tree(project.root) == mine
    assert (project.root / ".gitignore").stat().st_mtime_ns == untouched
    assert not list(project_state_folder(project.root).glob("[jkw]*")), "nothing is left behind"


def test_the_old_side_is_whole(project):
    make_awkward_change(project)
    old = "test -f to_folder -a -f to_file/inner -a -f gone/deep/file -a ! -e added -a ! -x tool"
    verifier = f'grep -q new value || {{ {old} -a "$(readlink link)" = value; }}'
    assert "It passes without the fix" in project.cli("prove", "--verifier", verifier, code=1)


def test_kill_9_at_random_points_of_a_proof_loses_no_byte(project, rounds):
    # It always passes, so that a proof which ends is unproven and can be sent back.
    mine = make_awkward_change(project, "sleep 0.02")
    journal = project_state_folder(project.root) / "journal.json"
    rng, cut_off = random.Random(1), 0
    for number in range(rounds):
        hook = project.spawn_stop()
        wait_for(lambda hook=hook: journal.exists() or hook.poll() is not None)
        # Not a wait: this picks the point of death, from the first journal on.
        time.sleep(rng.uniform(0, 0.1) ** 2 * 12)
        process = psutil.Process(hook.pid)
        process.suspend()
        supervisors = [child for child in process.children() if child.name() == process.name()]
        for victim in [[process], supervisors, [*supervisors, process]][number % 3]:
            os.kill(victim.pid, signal.SIGKILL)
        process.resume()
        hook.communicate()
        wait_for(lambda: project.state["status"] != "verifying" or has_died(project))
        if number % 3 < 2 and supervisors:
            assert read_tree(project.root) == mine, "the survivor puts the files back at once"
        if journal.exists():
            cut_off += 1
            assert "was cut off" in project.cli("status", code=1)
        project.prompt()
        assert read_tree(project.root) == mine
        assert not journal.exists()
        if project.state["status"] == "passed":
            project.cli("extend", 1)
            project.prompt()
    assert cut_off


def has_died(project):

    return LoopFile(Store(project.root)).read().activity is None


def test_a_swapped_file_that_the_verifier_rewrites_comes_back_and_is_kept_in_both_forms(project):
    project.write("value", "old\n")
    project.write("uv.lock", "old\n")
    project.start("grep -q new value || { echo edit | tee -a value uv.lock; false; }")
    project.write("value", "new\n")
    project.write("uv.lock", "new\n")
    project.stop()
    [doubt] = project.state["doubts"]
    kept = [
        path for path in project_state_folder(project.root).rglob("value") if str(path) in doubt
    ]
    assert sorted(path.read_text() for path in kept) == ["new\n", "old\nedit\n"]
    assert (project.root / "value").read_text() == (project.root / "uv.lock").read_text() == "new\n"


def test_stale_bytecode_and_builds_do_not_hide_the_swap(project, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE")
    project.write(".gitignore", "built\n")
    project.write("shop.py", "PRICE = 904\n")
    build = (
        "if ! test built -nt shop.py; then python -c 'import shop; print(shop.PRICE)' > built; fi"
    )
    project.start(f"{build}; grep -q 905 built")
    project.write("shop.py", "PRICE = 905\n")
    project.stop()
    assert (project.state["proof"], (project.root / "built").read_text()) == ("proven", "905\n")


def test_with_no_room_for_the_journal_nothing_is_swapped(project):
    project.write("value", "old\n")
    project.start("grep -q new value")
    project.write("value", "new\n" * 10_000)
    # A limit on the size of files is a full disk that a test can arrange.
    limited = ["sh", "-c", "trap '' XFSZ; ulimit -f 100; exec wrought-tui-hook"]
    project.stop(argv=limited)
    assert project.state["proof"] == "unproven"
    assert "could not be checked" in project.state["doubts"][0]
    assert (project.root / "value").read_text() == "new\n" * 10_000


def test_too_many_files_are_refused_before_any_is_touched(tmp_path):
    with pytest.raises(UserError, match="over 2,000 files"):
        swap.write_journal(tmp_path, {str(n): FileState(FILE) for n in range(2001)})


def test_a_link_in_a_folders_place_never_leads_the_swap_outside(tmp_path):
    root, outside = tmp_path / "project", tmp_path / "outside"
    root.mkdir()
    outside.mkdir()
    (root / "lib").symlink_to(outside)
    with swap.stage(root, swap.write_journal(root, {"lib/a": FileState(FILE, b"old")})):
        assert ((root / "lib/a").read_text(), list(outside.iterdir())) == ("old", [])
    assert (root / "lib").readlink() == outside


def test_a_file_that_is_held_open_gets_every_write(project):
    project.write("value", "old")
    project.commit()
    project.write("value", "new")
    with (project.root / "notes").open("w", buffering=1) as notes:
        notes.write("before\n")
        project.cli("prove", "--verifier", "grep -q new value")
        notes.write("after\n")
    assert (project.root / "notes").read_text() == "before\nafter\n"


@pytest.mark.parametrize("can_link", [True, False])
def test_an_edit_just_after_the_journal_is_written_survives(project, can_link):
    project.write("value", "mine")
    plan = swap.write_journal(project.root, {"value": FileState(FILE, b"old")})
    project.write("value", "edited")
    if not can_link:
        (project_state_folder(project.root) / "wrought-held").touch()
    with pytest.raises(UserError, match="has just changed"), swap.stage(project.root, plan):
        pass
    assert (project.root / "value").read_text() == "edited"
