"""What `run` costs, with a scripted agent."""

import json
import os
import re
import statistics
import subprocess
import time
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import psutil

from tests.benchmarks import stops
from tests.benchmarks.measures import Row, interleaved
from tests.support import BIN

TURNS = 30
# bash knows the time without starting a process.
STAMPING = """#!/bin/bash
echo $EPOCHREALTIME >> "$STAMPS"
echo "price = $RANDOM" > module0.py
echo $EPOCHREALTIME >> "$STAMPS"
"""
THREE_TURNS = "sleep {seconds}; echo 'price = 2' >> module0.py"
LINE = "The agent says a line of ordinary length while it works, 64 B.."
AFTER_THREE = "test $(grep -c 2 module0.py) = 3"
# In bash, so that the rows show our cost and not an agent's start.
SPEAKS_ACP = """
while read -r line; do
  [[ $line =~ \\"id\\":\\ ([0-9]+) ]] && id=${BASH_REMATCH[1]}
  case $line in
    *'"initialize"'*) result='{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}' ;;
    *'"session/prompt"'*) { WORK; } </dev/null; result='{"stopReason":"end_turn"}' ;;
    *) result='{"sessionId":"s"}' ;;
  esac
  echo '{"jsonrpc":"2.0","id":'$id',"result":'$result'}'
done
"""
UPDATE = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": f"{LINE}\n"}}
CHUNK = {
    "jsonrpc": "2.0",
    "method": "session/update",
    "params": {"sessionId": "s", "update": UPDATE},
}


def for_both_kinds(group):
    """Gives a group's rows under `--agent`, and again under `--acp`."""

    def measure(folder, peers):
        yield from group(folder, peers, acp=False)
        rows = group(folder.with_name(f"{folder.name}-acp"), peers, acp=True)
        yield from (row._replace(what=f"{row.what} (`--acp`)") for row in rows)

    return measure


def start_run(folder, count, agent, verifier, *flags, env=None, acp=False):
    project = stops.shop(folder)
    names = "".join(f"[tasks.task-{number}]\n" for number in range(count))
    tasks = project.write("../night.toml", f"verifier = {json.dumps(verifier)}\n{names}")
    chosen = ("--acp", SPEAKS_ACP.replace("WORK", agent)) if acp else ("--agent", agent)
    argv = [BIN / "wrought-tui", "run", tasks, *chosen, *map(str, flags)]
    return subprocess.Popen(argv, cwd=project.root, env=env, stdout=subprocess.DEVNULL)


def read_gap(stamps):
    """The median time from an agent's exit to its next launch, in milliseconds."""
    times = list(map(float, stamps.read_text().split()))
    stamps.unlink()
    return statistics.median(b - a for a, b in list(pairwise(times))[1::2]) * 1000


@for_both_kinds
def between_turns(folder, peers, acp):
    folder.mkdir()
    agent, stamps = folder / "agent", folder / "stamps"
    agent.write_text(STAMPING)
    agent.chmod(0o755)
    env = os.environ | {"STAMPS": str(stamps)}

    def ours():
        start_run(
            folder, 1, str(agent), "false", "--max-iterations", TURNS, env=env, acp=acp
        ).wait()
        return read_gap(stamps)

    def wroughts(path):
        setup = stops.wroughts(folder, peers, "false")
        return statistics.median(
            stops.milliseconds(*setup, blocks=True, path=path) for _ in range(TURNS // 3)
        )

    cases = {"ours": ours} | {jq: partial(wroughts, path) for jq, path in peers.jqs.items()}
    took = interleaved(cases, runs=3)
    for jq in peers.jqs:
        what = f"From an agent's exit to its next launch; a stop of wrought's, {jq}"
        yield Row(what, took["ours"], "ms", 1 if jq.startswith("jq-1.8") else None, took[jq])


@for_both_kinds
def queue(folder, peers, acp):
    peak = 0

    def time_run(count, jobs, seconds):
        nonlocal peak
        began = time.perf_counter()
        run = start_run(
            folder, count, THREE_TURNS.format(seconds=seconds), AFTER_THREE, "-j", jobs, acp=acp
        )
        scheduler = psutil.Process(run.pid)
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max([peak, *(worker.memory_info().rss for worker in scheduler.children())])
            time.sleep(0.05)
        assert run.returncode == 0
        return time.perf_counter() - began

    alone, together = time_run(1, 1, 2), time_run(10, 10, 2)
    yield Row("10 tasks at -j 10, three 2 s turns each; one alone", together, "s", 2.5, alone)
    few, many = time_run(10, 4, 0), time_run(100, 4, 0)
    yield Row("100 tasks at -j 4, three instant turns each; 10 tasks", many, "s", 11, few)
    yield Row("A worker's peak memory", peak / 1e6, "MB", 50)


def shared_baseline(folder, peers):
    """Each task has its own verifier. A run of the suite is counted by the id that it prints."""
    project = stops.shop(folder)
    entries = "".join(f'[tasks.task-{n}]\nverifier = "test -e fix-{n}"\n' for n in range(10))
    suite = 'regression = "sleep 1; echo suite $(cat /proc/sys/kernel/random/uuid)"\n'
    tasks = project.write("../night.toml", suite + entries)
    project.cli("run", tasks, "--agent", "true", "--dry-run", "-j", "10")
    worktrees = [task["worktree"] for task in json.loads(project.cli("status", "--json"))["tasks"]]
    logs = [log.read_text() for top in worktrees for log in Path(top).rglob("run.log")]
    ids = [found for log in logs for found in re.findall(r"(?m)^suite (.+)", log)]
    assert len(ids) == 10
    yield Row("Baselines of the suite, for 10 tasks from one commit", len(set(ids)), "runs", 1)


@for_both_kinds
def agent_output(folder, peers, acp):
    """An agent that prints 40 MB, beyond one that prints nothing."""

    def measure(megabytes):
        line = json.dumps(CHUNK) if acp else LINE
        lines = megabytes * 1_000_000 // (len(line) + 1)
        loud = f"yes '{line}' | head -n {lines}; echo 'price = 2' > module0.py"
        run = start_run(folder, 1, loud, "grep -q 2 module0.py", acp=acp)
        seconds = 0
        while run.poll() is None:
            with suppress(psutil.Error):
                workers = psutil.Process(run.pid).children()
                seconds = max([seconds, *(sum(worker.cpu_times()[:2]) for worker in workers)])
            time.sleep(0.02)
        assert run.returncode == 0
        return seconds

    took = interleaved({size: partial(measure, size) for size in (0, 40)}, runs=3)
    what = "A worker's CPU time for each MB that its agent prints, in lines of 64 bytes"
    yield Row(what, (took[40] - took[0]) / 40 * 1000, "ms", 50)
