"""The package as users get it: installed outside the checkout, under an awkward path."""

import json
import os
import subprocess
import sys
import venv

import pytest

from tests.support import Project, wait_for
from tests.terminal import Terminal

pytestmark = pytest.mark.installed

# Taken before each test clears it: pip needs the user's index, proxy and certificate settings.
INSTALLERS_ENVIRONMENT = dict(os.environ)


def install(*command):
    subprocess.run(command, env=INSTALLERS_ENVIRONMENT, check=True)


@pytest.fixture(params=["wheel", "git"])
def program(request, tmp_path):
    checkout = request.config.rootpath
    source = f"git+{checkout.as_uri()}"
    if request.param == "wheel":
        install(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", checkout)
        source = next(tmp_path.glob("dist/*.whl"))
    home = tmp_path / "a b" / "ü"
    venv.create(home, with_pip=True)
    pins = checkout / "constraints.txt"
    install(home / "bin/python", "-m", "pip", "install", "--quiet", "-c", pins, source)
    return home / "bin/wrought-tui"


def test_init_doctor_a_whole_loop_and_the_demo(program, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    project = Project(tmp_path / "my shop")

    def run(*arguments):
        return subprocess.check_output([program, *arguments], cwd=project.root, text=True)

    run("init")
    run("doctor")
    assert (project.root / ".claude/skills/wrought-rca-fix/SKILL.md").is_file()
    settings = json.loads((project.root / ".claude/settings.local.json").read_text())
    registered = ["sh", "-c", settings["hooks"]["Stop"][0]["hooks"][0]["command"]]

    run("start", "test-fix", "--verifier", "test -e fixed")
    assert "iteration 1/5" in project.stop(argv=registered)["reason"]
    project.write("fixed", "")
    assert "passed" in project.stop(argv=registered)["reason"]
    assert "passed and proven 2/5" in run("status", "--check")

    with Terminal([program, "demo", "implement"], tmp_path) as terminal:
        terminal.wait_for("Proven after 2 iterations")
        terminal.press("q")
        wait_for(terminal.has_ended, "the demo to end")
        assert terminal.process.returncode == 0
