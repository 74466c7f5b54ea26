"""A pass can be sent back with a remark, or touched up by hand."""

import pytest

from tests.loop.driver import Driver, passing
from tests.runner.night import fix
from tests.support import wait_for
from wrought_tui.loop import events
from wrought_tui.loop.results import Run
from wrought_tui.views.markdown import format_prose


def wait_until_ready(night, turns):
    wait_for(lambda: len(night.prompts("vat")) == turns and night.task("vat")["ready"])


def test_a_proven_fix_is_sent_back_and_proven_anew(night):
    night.add("vat", fix("vat"), "echo '# In cents.' >> vat.py")
    night.run()
    assert "with --note" in night.cli("extend", 1, "--loop", "vat", code=1)
    note = "".join(f"Remark {number} of a long review.\n" for number in range(600))
    night.cli("extend", 1, "--loop", "vat", "--note", note)
    wait_until_ready(night, turns=2)
    assert night.prompts("vat")[1].partition("account:\n")[2].split() == note.split()
    night.cli("land")
    assert "# In cents." in (night.root / "vat.py").read_text()


def test_a_hook_loops_pass_is_reopened_too():
    driver = Driver()
    driver.stop(passing())
    driver.send(events.Extend(1, "Rename it."))
    assert driver.loop.active
    assert "Rename it." in driver.loop.delivery.messages[-1].text


@pytest.mark.parametrize("command", ["rerun", "run"])
def test_an_edit_by_hand_is_proven_with_no_agent_and_no_budget(night, command):
    night.add("vat", max_iterations=1)
    night.run()
    night.worktree("vat").write("vat.py", 'value = "good"  # Mine.\n')
    assert "wrought-tui rerun --loop vat" in night.cli("land", code=1)
    night.run() if command == "run" else night.cli("rerun", "--loop", "vat")
    wait_until_ready(night, turns=1)
    loop = night.task("vat")["loop"]
    assert (loop["proof"], loop["current_iteration"], len(loop["history"])) == ("proven", 1, 2)
    night.cli("land")
    assert "Mine." in (night.root / "vat.py").read_text()


@pytest.mark.parametrize(("budget", "status"), [(1, "exhausted"), (2, "paused")])
def test_an_edit_that_fails_launches_no_agent_and_can_be_mended(night, budget, status):
    night.add("vat", max_iterations=budget)
    night.run()
    night.worktree("vat").write("vat.py", "")
    assert "As you left it" in night.cli("rerun", "--loop", "vat", code=1)
    assert (night.task("vat")["loop"]["status"], len(night.prompts("vat"))) == (status, 1)
    night.worktree("vat").write("vat.py", "good\n")
    night.cli("rerun", "--loop", "vat")


def test_a_rehearsal_after_a_rerun_launches_no_agent(night):
    night.add("vat")
    night.run()
    night.write("vat.py", 'value = "worse"\n')
    night.commit()
    night.cli("rerun", "--loop", "vat")
    wait_for(lambda: night.task("vat")["state"] == "blocked")
    assert len(night.prompts("vat")) == 1


def test_a_prompt_task_is_told_once_gets_no_second_turn_and_can_reach_the_redline(night):
    prompt = "Totals are high.\nSee invoice 4711."
    night.add("vat", f"{fix('vat')}; echo 'ELSEWHERE: refund.py:2'", prompt=prompt)
    night.add("stuck", "echo '# try' >> stuck.py", prompt="It is off.")
    night.run(code=1)
    assert [text.count("invoice 4711") for text in night.prompts("vat")] == [1]
    assert "## Elsewhere in the code\n\nrefund.py:2" in night.cli("report", "--loop", "vat")
    assert night.task("stuck")["loop"]["status"] == "redline"


def test_the_hypothesis_that_came_with_the_test_is_repeated():
    driver = Driver("debug")
    answer = driver.stop(Run(outcome="fail", reproduces=True, hypothesis="A stray cent."))
    assert "hypothesis: A stray cent." in answer.to_agent


@pytest.mark.parametrize(
    ("summary", "places"),
    [
        ("Done.\n**ELSEWHERE:**\n- a.py:1\n\n- b.py:2\n\nThat is all.", "- a.py:1\n\n- b.py:2"),
        ("ELSEWHERE: a.py:1\nHypothesis: rounding", "a.py:1"),
        ("ELSEWHERE: none found.", ""),
        ("I looked ELSEWHERE: nothing.", ""),
    ],
)
def test_other_places_are_read_from_the_agents_message(summary, places):
    assert Run(outcome="pass", summary=summary).elsewhere == places


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("```python\nx = 1\n```", "```python\nx = 1\n```"),
        ("```mermaid\na\n```", "```text\na\n```"),
        (
            "So:\n\n    if n:\n        x = 2 * n\n\nEnd.",
            "So:\n\n```text\nif n:\n    x = 2 * n\n```\n\nEnd.",
        ),
    ],
)
def test_a_report_keeps_blocks_of_code(text, expected):
    assert format_prose(text) == expected


@pytest.mark.parametrize("budget", [1, 2])
def test_a_note_that_comes_while_a_pass_is_graded_is_not_lost(budget):
    driver = Driver(task="vat", max_iterations=budget)
    driver.stop()
    driver.send(events.Steer("Rename it."))
    driver.finish(passing())
    if budget == 1:
        assert "too late" in driver.loop.warnings[0]
        driver.send(events.Extend(1))
    assert driver.loop.awaits_turn
    assert "Rename it." in "".join(message.text for message in driver.loop.delivery.messages)
