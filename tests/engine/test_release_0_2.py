"""A project and a state folder as 0.2 wrote them, which every later release must open.

F1 has passed and is proven. F2 is paused after `rewind 0`, and a swap of `price.txt` was cut off.
The task `vat` has landed.
"""

import json
import shutil
import stat
import subprocess

import pytest

from tests.engine.test_format_1 import known_part
from tests.support import FIXTURES, Project
from wrought_tui.config import config_path, read_config
from wrought_tui.dashboard.input.keys import build_keymap
from wrought_tui.runner import by_products
from wrought_tui.runner.worker.prompts import Prompts
from wrought_tui.store.agent_log import read_conversation
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import write_atomically
from wrought_tui.system.paths import project_state_folder
from wrought_tui.task.messages import describe_reason
from wrought_tui.views.redline_evidence import run_of
from wrought_tui.views.status import read_past_loops
from wrought_tui.views.tasks import read_task

RELEASE = FIXTURES / "release-0.2"
SECRET = {"SHOP_TOKEN": "made-up-value-1234"}


@pytest.fixture
def project(tmp_path):
    project = Project.copy_of("release-0.2/project", tmp_path / "shop")
    history = (RELEASE / "repository.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=project.root, input=history, check=True)
    project.git("reset", "-q")
    project.git("config", "filter.strip.clean", "sed /^output/d")
    project.write(".git/info/attributes", "*.ipynb filter=strip\n")
    shutil.copytree(RELEASE / "checkout", project_state_folder(project.root))
    return project


def read(project, name):
    return (project.root / name).read_text()


def test_status_says_what_it_said_then(project):
    [then] = json.loads((RELEASE / "status.json").read_text())["loops"]
    del then["project"], then["warnings"]
    # It complains of the swap that was cut off until a control has put the files back.
    project.cli("steer", "Go on.")
    assert known_part(project.status(), then) == then


def test_a_past_loop_opens_with_its_proof(project):
    [view] = read_past_loops(project.root)
    checks = run_of(view, view.loop.history[-1]).proof.checks
    assert (view.loop.proof, checks[0].name, checks[0].result) == ("proven", "without_fix", "held")
    assert "proven" in project.cli("report", "--loop", view.loop.loop_id).lower()


def test_the_journal_puts_the_users_file_back(project):
    assert read(project, "price.txt") == "904\n"
    project.cli("resume")
    assert read(project, "price.txt") == "905\n"


def test_the_rewind_can_be_undone_and_done_again(project):
    project.cli("rewind", "--undo")
    assert (read(project, "tax.txt"), read(project, "a.ipynb")) == ("20\n", "code 2\noutput 2\n")
    project.cli("rewind", 0)
    assert (read(project, "tax.txt"), read(project, "a.ipynb")) == ("0\n", "code 1\noutput 1\n")
    assert stat.S_IMODE((project.root / "tax.txt").stat().st_mode) == 0o600


@pytest.mark.parametrize("wiped", [False, True])
def test_the_loop_goes_on_with_its_variables_and_also_from_its_spare_copy(project, wiped):
    if wiped:
        shutil.rmtree(project.root / ".claude")
    project.cli("resume")
    assert "rewound" in project.stop(env=SECRET)["reason"]
    project.write("tax.txt", "19\n")
    project.stop(env=SECRET)
    assert (project.state["proof"], project.state["current_iteration"]) == ("proven", 2)


def test_a_landed_task_opens_whole(project):
    files = TaskFiles.named(project.root, "vat")
    shutil.copytree(RELEASE / "task", files.folder)
    then = json.loads(files.path.read_text())
    assert describe_reason(files.read()) == then.pop("reason")
    assert [then.pop(flag) for flag in ("cancelled", "landing", "failed_landing")] == [0, 0, ""]
    then["format"] = 2
    assert known_part(files.read().model_dump(mode="json"), then) == then
    files.update(project=str(project.root))
    project.cli("resume")
    [task] = json.loads(project.cli("status", "--json"))["tasks"]
    assert (task["state"], task["loop"]["proof"]) == ("landed", "proven")
    assert "Mended vat." in project.cli("report", "--loop", "vat")
    assert "Mended vat." in read_conversation(files.kept_capsules / "agent.jsonl").replies
    loop = read_task(files).view.loop
    assert Prompts.load(files, files.read(), loop).heard == 4
    assert by_products.read(files) == {"made"}


def test_its_config_opens_and_names_actions_that_still_exist():
    write_atomically(config_path(), (RELEASE / "config.toml").read_bytes())
    config = read_config()
    assert (config.theme, config.proof, config.client) == ("light", False, "codex")
    assert build_keymap(config.keys) == config.keys
