"""A burst of output is logged in one piece, and masked as each line alone would be."""

import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tests.evidence.test_masker import BODY, KEY, SECRETS
from tests.runner.night import Night, fix
from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.command import CommandDriver
from wrought_tui.clients.driver import TurnRequest
from wrought_tui.store import agent_log
from wrought_tui.store.agent_log import AgentLog
from wrought_tui.system.masking import mask
from wrought_tui.task.spec import Launch
from wrought_tui.text import strip_controls

PIECES = [*SECRETS, "plain", " ", "\n", "é", "\ud83d", "\x1b[1m", "\x1b]0;", "\x07", "ghp_", BODY]


def read_texts(path):
    return [json.loads(line).get("text", "") for line in path.read_bytes().splitlines()]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=4).map("".join), min_size=1, max_size=5))
def test_each_event_of_a_burst_is_masked_as_it_is_alone(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("log") / "agent.jsonl"
    AgentLog(path).add([AgentEvent("words", text) for text in texts])
    assert read_texts(path) == [mask(strip_controls(text)) for text in texts]


def test_secrets_among_many_lines(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-value-1234")
    output = "\n".join(["a"] * 500 + ["made-up-\x1b[1mvalue-1234", "", KEY, "b"])
    driver = CommandDriver(TurnRequest(Launch(), (), Path()))
    AgentLog(path := tmp_path / "agent.jsonl").add(list(driver.read_lines(output.encode())))
    assert read_texts(path) == ["a"] * 500 + ["[masked]", "[masked]", "b"]


def test_a_full_log_says_so_once(tmp_path, monkeypatch):
    monkeypatch.setattr(agent_log, "MAX_LOG_BYTES", 100)
    log = AgentLog(path := tmp_path / "agent.jsonl")
    for letter in "abcd":
        log.add([AgentEvent("words", letter)])
    *kept, note = read_texts(path)
    assert kept == ["a", "b"]
    assert "later events are left out" in note


def test_a_huge_line_is_left_out_and_its_neighbours_are_kept(tmp_path):
    night = Night(tmp_path / "shop")
    night.add("vat", f"echo before; head -c 11000000 /dev/zero; printf '\\nafter\\n'; {fix('vat')}")
    night.run()
    texts = read_texts(night.worktree("vat").capsules / "vat/agent.jsonl")
    assert texts[1:5] == ["before", "An event of over 10 MB is left out.", "after", "Mended vat."]
