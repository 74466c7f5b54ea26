"""`--max-cost`, with a script in place of Claude Code, since `--agent` reports no cost."""

import os

import pytest

CLAUDE = """#!/bin/sh
[ "$1" != --version ] || exit
cat > /dev/null
while [ "$1" != --max-budget-usd ]; do shift; done
echo "$2" > "$HOME/budget-$WROUGHT_TASK"
{wait}
echo 'value = "good"' > "$WROUGHT_TASK.py"
echo '{{"type": "system", "subtype": "init", "session_id": "s-'"$WROUGHT_TASK"'"}}'
echo '{{"type": "result", "is_error": false, "result": "Done.", "total_cost_usd": {cost}}}'
"""


@pytest.fixture
def run(night, tmp_path):
    def run(max_cost, *, cost, wait="", code=0):
        night.write("../bin/claude", CLAUDE.format(cost=cost, wait=wait)).chmod(0o755)
        env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
        return night.run("--client", "claude", "--max-cost", max_cost, env=env, code=code)

    return run


def test_agents_at_work_share_the_cost(night, run, home):
    night.add("a")
    night.add("b")
    run(6, cost=1, wait="until [ -s ~/budget-a ] && [ -s ~/budget-b ]; do sleep 0.05; done")
    budgets = [float((home / f"budget-{name}").read_text()) for name in "ab"]
    assert min(budgets) > 0
    assert sum(budgets) <= 6


def test_a_landed_task_no_longer_counts(night, run):
    night.add("monday")
    run(5, cost=5)
    night.cli("land")
    night.add("tuesday")
    run(5, cost=5)
    assert night.task("tuesday")["loop"]["proof"] == "proven"
