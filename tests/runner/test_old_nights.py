"""Nights that each release was killed in, with a task in every state, named after that state.

`night.tar.xz` holds its home folder, repository, list and agent, and `status.json` what it said.
0.2's `published` was killed just after its fast-forward, and `landing` while its tests ran.
"""

import json
import re
import tarfile
from pathlib import Path

import pytest

from tests.engine.test_format_1 import known_part
from tests.support import FIXTURES, Project, wait_for
from wrought_tui import sandbox
from wrought_tui.config import config_path, read_config
from wrought_tui.engine.confinement import is_confined
from wrought_tui.sandbox.allow import read_users_allow
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import write_atomically
from wrought_tui.system.paths import (
    find_tasks_folder,
    project_state_folder,
    state_folder,
    worktrees_folder,
)
from wrought_tui.views.commit_message import write_description

AT_REST = {"resting", "landed", "discarded"}
CAPTURED_IN = "/tmp/fx"
CAPTURED_AS = "shop-60fd7ff5"


class OldNight(Project):
    def __init__(self, folder, home, release="0.2"):
        self.fixture = FIXTURES / f"night-{release}"
        with tarfile.open(self.fixture / "night.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
        super().__init__(folder / "shop", git=False)
        self.folder, self.home = self.root.parent, home.resolve()
        (self.folder / "home/.local").rename(home / ".local")
        # These folders are named after a hash of a path, which is now another.
        name = find_tasks_folder(self.root).name
        for parent in (state_folder() / "tasks", worktrees_folder()):
            (parent / CAPTURED_AS).rename(parent / name)
        for worktree in (worktrees_folder() / name).iterdir():
            was = f"{CAPTURED_IN}/home/{worktree.relative_to(self.home)}".replace(name, CAPTURED_AS)
            if (old := project_state_folder(Path(was))).exists():
                old.rename(project_state_folder(worktree))
        for path in (*self.folder.rglob("*"), *home.rglob("*")):
            if path.is_file() and CAPTURED_IN.encode() in path.read_bytes():
                path.write_text(self.relocate(path.read_text()))

    def relocate(self, text):
        text = text.replace(CAPTURED_AS, find_tasks_folder(self.root).name)
        text = text.replace(f"{CAPTURED_IN}/home", "\0").replace(CAPTURED_IN, str(self.folder))
        return text.replace("\0", str(self.home))

    def run(self, *flags, code=0):
        agent = f"sh {self.folder}/agent.sh"
        return self.cli("run", self.folder / "night.toml", "--agent", agent, *flags, code=code)

    def tasks(self):
        return {task["name"]: task for task in json.loads(self.cli("status", "--json"))["tasks"]}


@pytest.fixture
def old(tmp_path, home):
    write_atomically(config_path(), b"confine = false\n")  # So that it needs no sandbox.
    return OldNight(tmp_path, home)


def test_a_task_that_it_launched_goes_on_confined(old):
    if fault := sandbox.find_fault():
        pytest.skip(fault)
    config_path().unlink()
    files = TaskFiles.named(old.root, "ready")
    assert not files.sandbox.exists()
    old.run("--only", "working")
    assert old.tasks()["working"]["loop"]["status"] == "passed"
    assert (TaskFiles.named(old.root, "working").sandbox / "home").is_dir()
    assert is_confined(files.read())


@pytest.mark.parametrize("release", ["0.2", "0.3"])
def test_status_says_what_it_said_then(tmp_path, home, release):
    old = OldNight(tmp_path, home, release)
    then = json.loads(old.relocate((old.fixture / "status.json").read_text()))["tasks"]
    now = old.tasks()
    assert list(now) == [task["name"] for task in then]
    for task in then:
        # The advice has moved out of the reason.
        task["reason"] = task["reason"].removesuffix(" `wrought-tui run` goes on with it.")
        assert known_part(now[task["name"]], task) == task


def test_the_night_goes_on_and_each_fix_lands_once(old):
    start, before = old.git("rev-parse", "HEAD").strip(), old.tasks()
    assert "` changed" not in old.run(code=1)
    loop = old.tasks()["working"]["loop"]
    assert loop["loop_id"] == before["working"]["loop"]["loop_id"]
    assert [row["result"] for row in loop["history"]] == ["fail", "pass"]

    old.cli("land")
    landed = old.git("log", "--format=%(trailers:key=Wrought-Task,valueonly)", f"{start}..")
    assert sorted(landed.split()) == [
        *("blocked", "landing", "obstructed", "preparing", "previewed", "queued", "ready"),
        "working",
    ]
    assert {name: task["state"] for name, task in old.tasks().items() if task["needs_you"]} == {
        **dict.fromkeys(("unproven", "exhausted", "redline", "asking"), "resting"),
        "rejected": "blocked",
    }
    states = [old.tasks()[name]["state"] for name in ("published", "cancelled", "discarded")]
    assert states == ["landed", "resting", "discarded"]
    assert old.git("status", "--porcelain") == ""


def test_each_command_that_status_offers_first_is_accepted(old):
    lines = [line for line in old.cli("status").splitlines() if "Next: " in line]
    assert len(lines) == sum(task["needs_you"] for task in old.tasks().values())
    for line in lines:
        arguments = re.search("`wrought-tui (.*?)`", line)[1].split()
        old.cli(*arguments, *["--command", "echo Round it up."] * ("approve" in arguments))
    wait_for(
        lambda: {t["state"] for t in old.tasks().values() if t["name"] != "previewed"} <= AT_REST
    )
    assert not any(task["needs_you"] for task in old.tasks().values())


def test_a_night_of_0_3_goes_on_with_its_config_checkpoints_and_kept_files(tmp_path, home):
    old = OldNight(tmp_path, home, "0.3")
    (tmp_path / "home/.config").rename(home / ".config")
    assert read_users_allow(read_config()).ports == (5432,)
    assert "+1 −1" in old.cli("report", "--loop", "landed")
    assert [path.read_text() for path in home.rglob("kept/**/.env")] == ["mine\n"]
    old.run(code=1)
    assert "kept" not in old.cli("land")
    assert [name for name, task in old.tasks().items() if task["state"] != "landed"] == [
        *("discarded", "rejected", "unproven", "cancelled")
    ]


def test_an_issues_task_of_0_3_opens_whole():
    task = TaskFiles(FIXTURES / "issue-0.3").read()
    assert (task.spec.verifier_derived, task.spec.issue.body[:9]) == (True, "Non-empty")
    assert write_description(task).endswith("modified in place.\n\nFixes #7")
