"""Git's garbage collection takes no tree that a loop's state names."""

import json
import os
import re

import pytest

from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.loop.state import Loop

VERIFIER = "echo $$ > results.txt; grep -q 2 price.py || { echo 'error: wrong'; exit 1; }"


@pytest.fixture
def shop(project):
    project.write("price.py", "price = 1\n")
    project.commit()
    return project


def collect_garbage(project):
    """Return how many trees the state names. Each must still be whole."""
    project.git("gc", "-q", "--prune=now")
    trees = set(re.findall(r'tree": "([0-9a-f]{40})"', json.dumps(project.state)))
    for tree in trees:
        assert Checkpoints.open(project.root).read_blob(tree, "price.py")
    return len(trees)


def test_a_pass_whose_verifier_wrote_a_file(shop):
    shop.start(VERIFIER)
    shop.write("price.py", "price = 2\n")
    shop.stop()
    shop.write("NOTES", "A later note.\n")
    assert collect_garbage(shop) == 3
    shop.cli("status", "--check", "--proven")


def test_a_last_failure_whose_verifier_wrote_a_file(shop):
    shop.start(VERIFIER, "--max-iterations", 1)
    shop.write("price.py", "price = 3\n")
    shop.stop()
    assert collect_garbage(shop) == 3


def test_a_reproduction_whose_number_the_fix_takes(shop):
    verifier = "test ! -e test_price.sh || sh test_price.sh"
    shop.start(verifier, "It is low.", "--regression", "", preset="debug", baseline=True)
    shop.write("test_price.sh", "grep -q 2 price.py\n")
    shop.stop()
    shop.write("price.py", "price = 2\n")
    shop.stop()
    assert shop.state["reproduction"]["tree"]
    assert collect_garbage(shop) == 3


def test_a_start_that_was_taken_while_git_was_read_only(shop, monkeypatch):
    shop.write("NOTES", "before\n")
    with monkeypatch.context() as sandbox:
        sandbox.setattr(os, "access", lambda _, mode: mode != os.W_OK)
        start = LoopCheckpoints(shop.root, Loop()).tree
    shop.write("NOTES", "after\n")
    LoopCheckpoints(shop.root, Loop(loop_id="a", start_tree=start)).take_snapshot()
    shop.git("gc", "-q", "--prune=now")
    assert Checkpoints.open(shop.root).read_blob(start, "NOTES") == b"before\n"
