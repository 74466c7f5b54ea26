"""`run --acp`, with a scripted agent that the protocol's SDK serves."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from tests.runner.night import check, fix
from tests.support import wait_for

AGENT = shlex.join([sys.executable, str(Path(__file__).with_name("acp_agent.py"))])
SECRET = "made-up-secret-4f9a1c77"


def acp(night, *flags):
    return "--no-second-tests", "--acp", " ".join([AGENT, str(night.agent), *flags])


def read_calls(night):
    path = night.outside / "calls"
    return path.read_text().split() if path.exists() else []


def read_log(night, kind):
    [log] = night.worktree("vat").root.rglob("agent.jsonl")
    entries = map(json.loads, log.read_text().splitlines())
    return [entry["text"] for entry in entries if entry["kind"] == kind]


def list_results(night):
    return [iteration["result"] for iteration in night.task("vat")["loop"]["history"]]


def test_one_conversation_goes_through_requests_a_cap_and_a_steer(night):
    asks = f"echo ASK {shlex.quote(check('vat'))}; echo ASK rm vat.py"
    # The secret comes in two pieces.
    tells = f"echo {SECRET[:9]}; echo {SECRET[9:]}; echo COST 0.25; echo STOP max_turn_requests"
    night.add("vat", f"{asks}; {tells}", "echo WAIT", f"{fix('vat')}; echo COST 0.75")
    run = night.spawn_cli(*night.arguments(*acp(night)), env={"MODEL_API_KEY": SECRET})
    wait_for(lambda: "waiting" in read_calls(night))
    night.cli("steer", "--loop", "vat", "Look at the rounding.")
    night.rested("vat", "passed")
    assert run.wait() == 0

    expected = ["new", "allow_once", "reject_once", "load", "waiting", "cancel", "load"]
    assert (read_calls(night), list_results(night)) == (expected, ["fail", "pass"])
    assert night.task("vat")["loop"]["cost_usd"] == 0.75
    assert "Look at the rounding." in night.prompts("vat")[2]
    assert "You work unattended" not in night.prompts("vat")[2]
    masked, last = read_log(night, "words")
    assert (SECRET[9:] in masked, last) == (False, "Mended vat.")
    assert len(read_log(night, "denial")) == 1


@pytest.mark.parametrize(
    ("flags", "calls"), [(["--no-load"], ["new", "new"]), ([], ["new", "load", "new"])]
)
def test_without_its_session_an_agent_gets_the_task_and_all_feedback(night, flags, calls):
    night.add("vat", "rm $OUT/session-*; echo I tried.", fix("vat"))
    night.run(*acp(night, *flags))
    first, second = night.prompts("vat")
    assert second.startswith(f"{first}\n\nThat is how this task began")
    assert "vat is wrong" in second.removeprefix(first)
    assert ("I tried." in second, read_calls(night)) == (bool(flags), calls)


def test_no_tokens_for_a_first_step_is_a_full_context(night):
    night.add("vat", "echo Half.; echo STOP max_tokens", "echo STOP max_tokens", fix("vat"))
    night.run(*acp(night))
    assert (read_calls(night), list_results(night)) == (["new", "load", "new"], ["fail", "pass"])


def test_death_and_nonsense_are_crashes_that_cost_no_iteration(night):
    night.add("vat", "echo DIE", "echo NONSENSE", fix("vat"))
    night.run(*acp(night))
    died, babbled = read_log(night, "note")
    assert ("3" in died, "{nonsense" in babbled, list_results(night)) == (True, True, ["pass"])


def test_a_login_failure_stops_the_queue_and_another_agent_begins_anew(night):
    night.add("vat", "echo I tried.; touch $OUT/logged-out", fix("vat"))
    command = f"test -e {night.outside}/logged-out && echo 'Please log in' >&2 && exit 1; "
    night.run("--no-second-tests", "--acp", command + acp(night)[-1], code=1)
    night.run(*acp(night, "--no-login"), code=1)
    assert "can't log in" in night.task("vat")["reason"]
    assert "Authentication required" in night.task("vat")["reason"]
    assert read_calls(night) == ["new"]


def test_the_config_names_the_agent_and_what_cannot_work_is_refused(night):
    night.add("vat")
    assert "can't hold" in night.run("--acp", "sh", "--max-cost", "1", code=1)
    assert "`no-such-agent` is not on" in night.run("--acp", "no-such-agent acp", code=1)
    config = Path.home() / ".config/wrought-tui/config.toml"
    night.write(config, 'acp = "sh agent"\nagent_args = ["a b"]\n')
    said = night.cli("run", night.outside / "night.toml", "--unconfined", "--dry-run")
    assert "Your ACP agent runs with your rights" in said
    assert "sh agent '\"'\"'a b" in said
