"""The plugin, twin registrations, and each client's trust step."""

import shutil
from pathlib import Path

import pytest

from tests.real_clients import vendors
from tests.real_clients.script import FIX, START, STUCK, approve, on_every_client, starts
from tests.real_clients.terminal import Terminal

pytestmark = pytest.mark.real_client

REPOSITORY = Path(__file__).parents[2]


def install_plugin(rig):
    # Installing copies the whole folder, and a checkout also holds a venv and three clients.
    source = rig.folder / "plugin source"
    for part in (".claude-plugin", "hooks"):
        shutil.copytree(REPOSITORY / part, source / part)
    rig.run("claude", "plugin", "marketplace", "add", str(source))
    rig.run("claude", "plugin", "install", "wrought-tui@wrought-tui")


@pytest.mark.parametrize("manifest", ["", ".claude-plugin/plugin.json"])
def test_the_repository_is_a_valid_marketplace_and_plugin(bare, manifest):
    bare.run("claude", "plugin", "validate", "--strict", str(REPOSITORY / manifest))


def test_the_plugin_alone_runs_a_loop_and_wakes(bare):
    install_plugin(bare)
    assert "then passed" in bare.operator("doctor", check=False).stdout
    bare.model.will(starts("--max-iterations 2"), *STUCK, *FIX)
    terminal = Terminal(bare)
    terminal.say("/wrought-tui:wrought-test-fix now")
    terminal.rests_after(STUCK[-1])
    approve(bare)
    terminal.shows("It passed.")
    assert "wrought-tui start test-fix" in bare.model.heard(0)
    assert bare.results() == ["fail", "fail", "pass"]


def test_the_plugin_says_how_to_install_the_program(bare):
    install_plugin(bare)
    Terminal(bare, environ={"PATH": f"{vendors.BIN}:/usr/bin:/bin"}).shows("pipx install")


def test_registered_three_times_a_stop_is_still_one_iteration(rig):
    install_plugin(rig)
    rig.operator("init --user")
    rig.model.will(starts(), "The same words.", "The same words.", "The same words.", *FIX)
    rig.agent()
    assert rig.results() == ["fail", "fail", "fail", "pass"]
    assert rig.model.turns == []
    assert "registered twice" in rig.operator("doctor", check=False).stdout


@on_every_client
def test_a_user_registration_runs_a_loop(bare):
    bare.operator(f"init --client {bare.client} --user")
    bare.model.will(starts(), "First try.", *FIX)
    bare.agent()
    assert bare.results() == ["fail", "pass"]


@pytest.mark.parametrize("client", ["codex"])
def test_doctor_knows_whether_codex_has_approved_the_hooks(rig):
    assert "not approved" in rig.operator("doctor", check=False).stdout
    terminal = Terminal(rig, flags=("--no-daemon",), ready="Trust all and continue")
    terminal.choose(2)
    terminal.until(lambda: rig.operator("doctor", check=False).returncode == 0)
    rig.model.will(*FIX)
    rig.run("codex", "exec", "--sandbox", "workspace-write", rig.operator(START).stdout)
    rig.operator("status --check")


@pytest.mark.parametrize("client", ["gemini"])
def test_a_user_registration_follows_geminis_own_home(bare):
    elsewhere = bare.folder / "elsewhere"
    shutil.move(bare.home / ".gemini", elsewhere / ".gemini")
    bare.environ["GEMINI_CLI_HOME"] = str(elsewhere)
    bare.operator("init --client gemini --user")
    bare.model.will(starts(), *FIX)
    bare.agent()
    assert bare.results() == ["pass"]


@pytest.mark.parametrize("client", ["codex", "gemini"])
def test_an_agent_launched_from_claude_codes_shell_owns_its_loop(rig):
    rig.environ |= {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "outer"}
    rig.model.will(starts(), "First try.", *FIX)
    rig.agent()
    assert rig.results() == ["fail", "pass"]


def test_claude_code_launched_from_codexs_shell_owns_its_loop(rig):
    rig.environ["CODEX_THREAD_ID"] = "outer"
    rig.model.will(starts(), "First try.", *FIX)
    rig.agent()
    assert rig.results() == ["fail", "pass"]


@pytest.mark.parametrize(("flags", "results"), [((), ["pass"]), (("--bare",), [])])
def test_the_ci_recipe_holds_with_or_without_hooks(rig, flags, results):
    rig.run("git", "add", "check.sh")
    rig.run("git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "-qm", "a")
    rig.model.will(*FIX)
    rig.agent(rig.operator(START).stdout, *flags)
    assert rig.results() == results
    assert "Proven." in rig.operator("prove --verifier 'sh check.sh' --base HEAD").stdout
