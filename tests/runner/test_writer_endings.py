"""The writer of second tests meets its client's cap or a full context, in replayed streams."""

import os

import pytest

from tests.runner.test_second_tests import RIGHT, add_price
from tests.support import FIXTURES

CLAUDE = """#!/bin/sh
[ "$1" != --version ] || exit
cat > /dev/null
if [ "$WROUGHT_ROLE" = fix ]; then {fix}; exec cat '{streams}/claude-resume.jsonl'; fi
cp '{tests}' test_second.py
cd '{streams}'
{writer}
exit 1
"""
FULL = "tail -1 claude-context-full.jsonl"


@pytest.mark.parametrize(
    ("writer", "words"),
    [
        ("cat claude-turn-limit.jsonl", "3 second tests pass"),
        (f"sed '$d' claude-turn-limit.jsonl; {FULL}", "3 second tests pass"),
        ("cat claude-context-full.jsonl", "their writer ran out of context"),
    ],
)
def test_what_the_writer_wrote_until_then_is_used(night, tmp_path, writer, words):
    add_price(night, RIGHT)
    streams, tests = FIXTURES / "streams", night.outside / "second.txt"
    script = CLAUDE.format(streams=streams, fix=RIGHT, tests=tests, writer=writer)
    night.write("../bin/claude", script).chmod(0o755)
    night.run("--client", "claude", env={"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"})
    assert words in night.cli("report", "--loop", "vat")
