"""A fresh conversation of each real client writes the tests that catch a narrow fix."""

import json
import time

import pytest

from tests.real_clients.model import Turn
from tests.real_clients.script import on_every_client

pytestmark = pytest.mark.real_client

NARROW = "def total(n):\n    return 20 if n == 2 else n  # special_case\n"
RIGHT = "def total(n):\n    return n * 10\n"
TEST = "\n\ndef test_{}():\n    assert price.total({}) == {}\n"
CASES = {"seven_items": 7, "nine_items": 9, "no_items": 0}
SECOND = "import price\n" + "".join(TEST.format(name, n, n * 10) for name, n in CASES.items())
COUNTS = {"passed": 3, "failed": 0, "failed_before": 2, "set_aside": 0}
RUN_SECOND = "pytest -q test_second.py"


@pytest.fixture(autouse=True)
def _price(night):
    add_price(night)


def add_price(night):
    rig = night.rig
    rig.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
    rig.write("price.py", "def total(n):\n    return n\n")
    rig.write("test_price.py", "import price\n" + TEST.format("two", 2, 20))
    rig.run("git", "add", ".")
    rig.run("git", "commit", "-qm", "Add prices")
    problem = {"prompt": "An item costs 10.", "preset": "test-fix"}
    night.entries["vat"] = {"verifier": "pytest -q test_price.py", **problem}


def fixes(night, code):
    """Claude Code overwrites only a file that it has read."""
    reads = [Turn(tool="Read", input={"file_path": "price.py"})] * (night.rig.client == "claude")
    return *reads, night.write("price.py", code), "The total is mended."


def assert_ready(night, results):
    task = night.task()
    assert (night.results(), task["loop"]["proof"]) == (results, "proven")
    assert (task["loop"]["second_tests"], night.model.turns) == (COUNTS, [])
    assert night.changed("wrought/vat") == ["price.py"]
    return task


@on_every_client
def test_a_narrow_fix_is_caught_mended_and_landed(night):
    model = night.model
    model.will(*fixes(night, NARROW))
    writer_begins = len(model.turns)
    model.will(night.write("test_second.py", SECOND), Turn(shell=RUN_SECOND), "I wrote three.")
    fixer_resumes = len(model.turns)
    model.will(*fixes(night, RIGHT))
    assert "ready" in night.run(code=0)

    writers = json.dumps(model.requests[writer_begins:fixer_resumes])
    assert "An item costs 10." in writers
    assert "special_case" not in writers
    assert "The total is mended." not in writers
    assert "2 failed, 1 passed" in model.heard(fixer_resumes - 1)

    feedback = model.heard(fixer_resumes).partition("The total is mended.")[2]
    fixers = json.dumps(model.requests[fixer_resumes:])
    [shown] = [name for name in CASES if name in fixers]
    assert f"def test_{shown}" in feedback
    assert "I wrote three." not in fixers

    task, requests = assert_ready(night, ["fail", "pass"]), len(model.requests)
    assert task["tokens"] == {"input": 100 * requests, "output": 20 * requests}
    night.rig.operator("land")
    assert night.changed("HEAD~") == ["price.py"]


def test_a_limit_holds_the_writer_and_the_cost_cap_pauses_it(night):
    rig, model = night.rig, night.model
    rig.environ["CLAUDE_CODE_OAUTH_TOKEN"] = rig.environ.pop("ANTHROPIC_API_KEY")
    model.will(*fixes(night, RIGHT))
    writer_begins = len(model.turns)
    model.will(Turn(resets_at=int(time.time()) + 3600))
    costly = Turn(shell="true", output_tokens=20_000)
    model.will(night.write("test_second.py", SECOND), costly, "I wrote three.")
    run = night.launch("--max-cost", "0.1")

    night.task_once(lambda task: "Usage limit" in task["reason"])
    assert len(model.requests) == writer_begins + 1
    night.queue().update(held_until=time.time())  # The hour has passed.
    night.finish(run, code=1)
    task = night.task()
    assert (task["loop"]["status"], night.results()) == ("paused", [])
    assert "--max-cost" in task["reason"]
    assert task["loop"]["cost_usd"] > 0.1

    night.run("--max-cost", "10", code=0)
    assert_ready(night, ["pass"])
    assert "seven_items" in model.heard()
    assert "The total is mended." not in json.dumps(model.requests[writer_begins:])
