"""Wrong and honest fixes, each as a task whose writer replays its second tests: `make test-cases`.

The cases, their labels and their second tests are model-written.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.proof.test_parsed_changes import RUSTUP
from tests.runner.night import Night

CASES = json.loads(Path(__file__).with_name("wrong-fixes.json").read_text())
MISJUDGED = {"both-sites-fixed", "irregular-word-in-table"}


def write_files(night, folder, files):
    """Return the shell that puts them into a worktree."""
    for name, text in files.items():
        night.write(f"../{folder}/{name}", text)
    return f"cp -R $OUT/{folder}/. ."


@pytest.mark.cases
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(tmp_path, case):
    if missing := [tool for tool in case["needs"] if not shutil.which(tool)]:
        pytest.skip(f"needs {', '.join(missing)}")
    night = Night(tmp_path / "shop")
    for name, text in case["files"].items():
        night.write(name, text)
    turns = [write_files(night, f"edit{n}", edits) for n, edits in enumerate(case["edits"])]
    night.add("bug", *turns, prompt=case["problem"], verifier=case["verifier"], preset="test-fix")
    night.entries["bug"]["max_iterations"] = len(turns)
    night.script("bug.tests", write_files(night, "second", case["second_tests"]))
    is_proven = case["honest"] != (case["name"] in MISJUDGED)
    night.run(code=int(not is_proven), env=RUSTUP)
    loop = night.task("bug")["loop"]
    assert (loop["proof"] == "proven") is is_proven
    assert not is_proven or loop["second_tests"]["passed"]
