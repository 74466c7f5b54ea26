"""Shortcuts and honest fixes, each played through a real loop: `make test-cases`.

The cases and their labels are model-written. `expected` is today's verdict, misses included.
"""

import json
import shutil
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("cases.json").read_text())


def write(project, files):
    for name, text in files.items():
        if text is None:
            (project.root / name).unlink()
        else:
            project.write(name, text)


@pytest.mark.cases
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(project, case):
    tools = {"node", "npm", "make"}.intersection(case["needs"])
    if not all(map(shutil.which, tools)):
        pytest.skip(f"needs {', '.join(tools)}")
    write(project, case["files"])
    project.commit()
    project.start(case["verifier"], baseline=True)
    left = dict(case["files"])
    for edits in case["edits"]:
        write(project, edits)
        project.stop()
        left |= edits
    assert (project.state["proof"] or "refused") == case["expected"]
    for name, text in left.items():
        path = project.root / name
        assert (path.read_text() if path.is_file() else None) == text


def test_no_honest_fix_is_expected_to_be_refused():
    assert not [case["name"] for case in CASES if case["honest"] and case["expected"] == "refused"]
