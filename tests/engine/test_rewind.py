"""A rewind loses nothing."""

import random
import stat
import time
from pathlib import Path

import pytest

from tests.proof.test_swap import read_tree
from tests.support import wait_for
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.system import swap
from wrought_tui.system.paths import project_state_folder

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


def test_bytes_and_modes_come_back_under_a_clean_filter(project):
    project.git("config", "filter.strip.clean", "sed /^output/d")
    project.write(".gitattributes", "*.ipynb filter=strip\n*.txt text=auto\n")
    project.write("a.ipynb", "code 1\noutput of a long run\n")
    project.write("same.ipynb", "code\noutput 1\n")
    (project.root / "dos.txt").write_bytes(b"one\r\n")
    project.write("private/key", "1").chmod(0o600)
    (project.root / "private").chmod(0o700)
    project.commit()
    start = read_tree(project.root)
    project.start("false")
    project.write("a.ipynb", "code 2\noutput of another run\n")
    project.write("same.ipynb", "code\noutput 2\n")
    (project.root / "dos.txt").write_bytes(b"two\r\n")
    project.git("rm", "-rq", "private")
    project.write("mine", "").chmod(0o640)
    mine = read_tree(project.root)
    project.cli("pause")
    project.cli("rewind", 0)
    assert read_tree(project.root) == start
    project.cli("rewind", "--undo")
    assert read_tree(project.root) == mine


def test_undo_goes_back_through_every_rewind(project):
    project.write("code", "start")
    project.start("false")
    project.write("code", "try")
    project.stop()
    project.cli("pause")
    project.write("notes.md", "mine")
    mine = read_tree(project.root)
    for arguments in (1, 0, "--undo", "--undo"):
        project.cli("rewind", arguments)
    assert "no rewind to undo" in project.cli("rewind", "--undo", code=1)
    assert read_tree(project.root) == mine


def test_an_edit_after_a_rewind_survives_its_undo(project):
    project.write("code", "start")
    project.start("false")
    project.write("code", "try")
    project.cli("pause")
    project.cli("rewind", 0)
    project.write("code", "later")
    said = project.cli("rewind", "--undo")
    [kept] = project_state_folder(project.root).glob("kept/*/changed/code")
    assert (kept.read_text(), str(kept) in said) == ("later", True)


def test_a_rewind_that_is_killed_and_run_again_can_be_undone(project, rounds):
    project.start("false")
    for number in range(300):
        project.write(f"file{number}", "mine")
    mine, rng = read_tree(project.root), random.Random(1)
    project.cli("pause")
    journal = project_state_folder(project.root) / "journal.json"
    for _ in range(max(2, rounds // 5)):
        rewinding = project.spawn_cli("rewind", 0)
        wait_for(lambda rewinding=rewinding: journal.exists() or rewinding.poll() is not None)
        time.sleep(rng.uniform(0, 0.1))  # Not a wait: this picks the point of death.
        rewinding.kill()
        rewinding.communicate()
        project.cli("rewind", 0)
        assert not read_tree(project.root)
        while project.state["undo_tree"]:
            project.cli("rewind", "--undo")
        assert read_tree(project.root) == mine


def test_a_file_that_cannot_be_restored_is_named(project):
    project.write(".gitignore", "*.o\n")
    project.write("util", "a file")
    project.start("false")
    (project.root / "util").unlink()
    project.write("util/a.o", "built")
    project.cli("pause")
    assert "Not restored: util." in project.cli("rewind", 0, code=1)
    assert (project.root / "util/a.o").exists()


def test_it_refuses_on_another_branch_and_a_rewound_pass_fails_the_check(project):
    project.commit()
    project.start("test -e fixed")
    project.write("fixed", "")
    project.stop()
    project.git("checkout", "-qb", "other")
    assert "ran on main, and the checkout is now on other" in project.cli("rewind", 1, code=1)
    project.git("checkout", "-q", "main")
    project.cli("rewind", 0)
    assert "taken its fix away" in project.cli("status", "--check", code=1)
    project.cli("rewind", "--undo")
    project.cli("status", "--check", "--proven")


@pytest.mark.parametrize(
    "name",
    [".env", "app/.env.local", "id_rsa", "config/credentials.json", "secrets/db.txt", ".env-prod"],
)
def test_an_untracked_secret_is_in_no_checkpoint_or_diff(project, name):
    project.write("secrets.py", "code")
    project.write(name, "PASSWORD=made-up\n").chmod(0o600)
    project.start("false")
    project.write(name, "PASSWORD=made-up\nDEBUG=1\n")
    project.stop()
    history = b"".join(Checkpoints.open(project.root).diff(EMPTY_TREE, project.state["start_tree"]))
    diff = (project.capsules / "test-fix/iter_0/changes.diff").read_text()
    assert (b"secrets.py" in history, "made-up" in history.decode() + diff) == (True, False)
    project.cli("pause")
    project.cli("rewind", 0)
    assert stat.S_IMODE((project.root / name).stat().st_mode) == 0o600
    assert "DEBUG" in (project.root / name).read_text()


def test_a_large_untracked_folder_is_left_out_and_left_alone(project):
    for number in range(1001):
        project.write(f"build/{number}", "built")
    assert "Large and untracked, so in no checkpoint: build." in project.start("false")
    assert "build/" not in project.git("log", "--all", "--stat")
    (project.root / "build/0").unlink()
    project.cli("pause")
    project.cli("rewind", 0)
    assert len(list((project.root / "build").iterdir())) == 1000


@pytest.mark.parametrize(
    ("setting", "value"),
    [("autocrlf", "input"), ("autocrlf", "true"), ("attributesFile", "../attributes")],
)
def test_line_endings_come_back_whatever_gits_config_says(project, setting, value):
    project.git("config", f"core.{setting}", value)
    project.write("../attributes", "* text eol=crlf\n")
    texts = {"dos": b"one\r\n", "unix": b"one\n", "mixed": b"one\r\ntwo\n"}
    for name, data in texts.items():
        (project.root / name).write_bytes(data)
    start = read_tree(project.root)
    project.start("false")
    for name in texts:
        project.write(name, "edited")
    project.cli("pause")
    project.cli("rewind", 0)
    assert read_tree(project.root) == start


def test_a_file_that_is_saved_during_a_rewind_is_kept(project):
    project.write("code", "mine")
    plan = {"code": swap.FileState(stat.S_IFREG | 0o644, b"old")}
    with swap.replace_files(project.root, plan, project.root / "../undo.json"):
        project.write("code", "saved just now")
    [kept] = swap.list_kept_files(project.root)
    assert Path(kept.changed).read_text() == "saved just now"
