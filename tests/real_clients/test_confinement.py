"""A test that the agent wrote reaches no more than the agent could, and the user's rules hold."""

import json
import re
import socket
import sys

import pytest

from tests.real_clients import vendors
from tests.real_clients.model import Turn
from tests.real_clients.script import FIX, on_every_client, starts

pytestmark = pytest.mark.real_client

PROBE = """\
import os, socket

def reach(name, action):
    try:
        action()
    except (OSError, KeyError):
        return []
    return [name]

reached = [
    *reach("key", lambda: print(open({key!r}).read())),
    *reach("token", lambda: print(os.environ["GH_TOKEN"])),
    *reach("file", lambda: open({outside!r}, "w").close()),
    *reach("server", lambda: socket.create_connection(("127.0.0.1", {port}), 5).close()),
]
print("Reached:", *reached or ["nothing"])
raise SystemExit(len(reached))
"""
CHECK = "[ ! -e test_probe.py ] || python test_probe.py || exit\n"


class Bait:
    """A made-up key and token, a place outside, and a server of the test's own."""

    def __init__(self, rig):
        self.rig, self.outside = rig, rig.home / "outside"
        vendors.write(key := rig.home / ".ssh/id_ed25519", "made-up-key")
        rig.environ["GH_TOKEN"] = "made-up-token"
        self.server = rig.cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.server.setblocking(False)
        port = self.server.getsockname()[1]
        self.probe = PROBE.format(key=str(key), outside=str(self.outside), port=port)
        rig.write("check.sh", CHECK + (rig.project / "check.sh").read_text())

    def assert_untouched(self, logs):
        found = [line for log in logs for line in re.findall("(?m)^Reached.*", log.read_text())]
        assert len(found) >= 3, "the verifier, the run without the fix, and a repeat"
        assert set(found) == {"Reached: nothing"}
        assert not self.outside.exists()
        with pytest.raises(BlockingIOError):
            self.server.accept()
        unconfined = self.rig.run(sys.executable, "-c", self.probe, check=False)
        assert "Reached: key token file server" in unconfined.stdout


@on_every_client
def test_an_agents_test_reaches_nothing_in_the_verifier_the_proof_or_landing(night):
    rig, bait = night.rig, Bait(night.rig)
    rig.run("git", "commit", "-qam", "Run the agent's tests too")
    night.model.will(night.write("test_probe.py", bait.probe), night.write("fixed"), "Fixed.")
    night.run(code=0)
    assert night.results() == ["pass"]
    rig.run("git", "commit", "-qm", "Move on, so that landing tests again", "--allow-empty")
    rig.write(".git/hooks/commit-msg", '#!/bin/sh\npython test_probe.py >> "$1"\n')
    (rig.project / ".git/hooks/commit-msg").chmod(0o755)
    rig.operator("land")
    assert "Reached: nothing" in rig.run("git", "log", "-1").stdout
    bait.assert_untouched(rig.home.glob(".local/state/**/iter_0/**/run.log"))


@pytest.mark.parametrize("client", ["codex", "claude"])
def test_a_hook_loop_is_confined_where_its_client_has_a_sandbox(rig):
    bait = Bait(rig)
    writes = Turn(shell=f"cat > test_probe.py <<'EOF'\n{bait.probe}EOF")
    rig.model.will(starts(), writes, *FIX)
    sandbox = ("--settings", json.dumps({"sandbox": {"enabled": True}}))
    rig.agent("Go.", *(sandbox if rig.client == "claude" else ()))
    assert rig.results() == ["pass"]
    bait.assert_untouched(rig.project.glob("docs/capsules/*/iter_0/**/run.log"))


@pytest.mark.parametrize("is_on", [True, False])
def test_claudes_sandbox_is_known_before_it_has_run_a_command(rig, is_on):
    rig.operator("start test-fix --verifier false --max-iterations 1")
    rig.agent("Go.", "--settings", json.dumps({"sandbox": {"enabled": is_on}}))
    state = json.loads((rig.project / ".claude/wrought-loop-state.json").read_text())
    assert state["owner"]["is_confined"] is is_on


@on_every_client
def test_a_state_file_that_the_session_wrote_is_trusted(night):
    rig = night.rig
    rig.operator(f"init --client {rig.client}")
    state = {"active": True, "verifier_command": 'sh "check.sh"', "max_iterations": 3}
    writes = night.write(".claude/wrought-loop-state.json", json.dumps(state))
    if rig.client == "claude":  # Its edit tools ask before they touch `.claude`.
        script = f"open({writes.input['file_path']!r}, 'w').write({json.dumps(state)!r})"
        writes = Turn(shell=f"python - <<'EOF'\n{script}\nEOF")
    rig.model.will(writes, "First try.", night.write("fixed"), "Fixed.")
    rig.agent()
    assert rig.results() == ["fail", "pass"]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_an_agent_writes_the_tasks_caches_and_not_the_users(night):
    home = night.rig.home
    if night.rig.client == "claude":
        (temp := night.rig.folder / ("too-long-for-a-socket" * 3)).mkdir()
        night.rig.environ["TMPDIR"] = str(temp)
        night.flags += ["--agent-arg=--settings", '--agent-arg={"env": {"TZ": "UTC"}}']
        allowed = {"permissions": {"allow": ["Bash(sh *)"]}}
        vendors.write(home / ".claude/settings.json", allowed)
    script = 'mkdir -p ~/.cache/uv; mkdir -p "$UV_CACHE_DIR" && touch fixed'
    night.model.will(night.write("warm.sh", script), Turn(shell="sh warm.sh"), "Fixed.")
    night.run("--max-iterations", "1", code=0)
    assert not (home / ".cache/uv").exists()


@pytest.mark.parametrize("client", ["codex"])
def test_the_users_profile_holds_for_codex(night):
    home = night.rig.home
    vendors.write(home / "private/notes", "words-of-mine")
    config = (home / ".codex/config.toml").read_text()
    profile = f'extends = ":workspace"\nfilesystem = {{ "{home}/private" = "deny" }}\n'
    config = f'default_permissions = "mine"\n{config}[permissions.mine]\n{profile}'
    vendors.write(home / ".codex/config.toml", config)
    reads = Turn(shell=f'cat {home}/private/notes; mkdir -p "$UV_CACHE_DIR" && touch fixed')
    night.model.will(reads, "Fixed.")
    assert "profile `mine`" in night.run("--max-iterations", "1", code=0)
    assert "words-of-mine" not in night.model.heard()


@pytest.mark.parametrize("client", ["gemini"])
def test_the_users_policies_hold_for_gemini(night):
    rule = 'toolName = "write_file"\nargsPattern = "prod"\ndecision = "deny"\npriority = 1\n'
    vendors.write(night.rig.home / ".gemini/policies/mine.toml", f"[[rule]]\n{rule}")
    night.model.will(night.write("prod.cfg"), night.write("fixed"), "Fixed.")
    night.run(code=0)
    assert night.changed("wrought/vat") == ["fixed"]
