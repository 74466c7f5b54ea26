"""What a stop costs. Both hooks are run as a client runs them: their command, through sh."""

import json
import os
import shlex
import shutil
import subprocess
import time
from functools import partial
from itertools import count

from tests.benchmarks.measures import Row, interleaved
from tests.support import Project

FLOOD = (
    "yes 'test_basket.py::test_total PASSED and some more of it [ 50%]' | head -c 200000000; false"
)
_numbers = count(1)


def shop(folder):
    project = Project(folder / str(next(_numbers)))
    for number in range(10):
        project.write(f"module{number}.py", "price = 1\n")
    project.commit()
    return project


def ours(folder, verifier=None, *, finished=False):
    """A project, and the Stop command that `init` registered in it."""
    project = shop(folder)
    project.cli("init")
    if verifier:
        project.start(verifier, "--max-iterations", 1000)
    if finished:
        project.cli("cancel")
    settings = json.loads((project.root / ".claude/settings.local.json").read_text())
    return project, settings["hooks"]["Stop"][0]["hooks"][0]["command"]


def wroughts(folder, peers, verifier, *, finished=False):
    project = shop(folder)
    state = {
        "active": not finished,
        "preset": "wrought-rca-fix",
        "finding_id": "F1",
        "verifier_command": verifier,
        "max_iterations": 1000,
        "current_iteration": 0,
        "history": [],
    }
    project.write(".claude/wrought-loop-state.json", json.dumps(state))
    return project, f"bash {shlex.quote(str(peers.wroughts_hook))}"


def stop(project, command, *, blocks, path=None):
    """Milliseconds, and the peak resident MB of the largest process."""
    # So that each checkpoint has something to record.
    project.write("module0.py", f"price = {next(_numbers)}\n")
    event = {"hook_event_name": "Stop", "session_id": "A", "cwd": str(project.root)}
    payload = project.write("../event.json", json.dumps(event))
    env = {"CLAUDE_PROJECT_DIR": str(project.root), "PATH": path or os.environ["PATH"]}
    with payload.open() as stdin:
        began = time.perf_counter()
        hook = subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=project.root,
            env=os.environ | env,
            stdin=stdin,
            stdout=subprocess.PIPE,
        )
        answer = hook.stdout.read()
        _, status, usage = os.wait4(hook.pid, 0)
        took = time.perf_counter() - began
    assert (status, b'"block"' in answer) == (0, blocks), answer
    return took * 1000, usage.ru_maxrss * 1024 / 1e6


def milliseconds(*arguments, **options):
    return stop(*arguments, **options)[0]


def idle_and_active(folder, peers):
    timed = partial(partial, milliseconds)
    cases = {
        "no loop": timed(*ours(folder), blocks=False),
        "a finished loop": timed(*ours(folder, "false", finished=True), blocks=False),
        "active": timed(*ours(folder, "false"), blocks=True),
    }
    for jq, path in peers.jqs.items():
        idle = wroughts(folder, peers, "false", finished=True)
        cases[jq, "idle"] = timed(*idle, blocks=False, path=path)
        cases[jq, "active"] = timed(*wroughts(folder, peers, "false"), blocks=True, path=path)
    took = interleaved(cases, runs=31)
    for jq in peers.jqs:
        for idle in ("no loop", "a finished loop"):
            what = f"Stop with {idle}; wrought's finished loop, {jq}"
            yield Row(what, took[idle], "ms", 0.2, took[jq, "idle"])
        what = f"Stop with verifier `false` and a checkpoint; wrought, {jq}"
        yield Row(what, took["active"], "ms", 0.9 if jq == "jq-1.6" else None, took[jq, "active"])


def flood(folder, peers):
    peaks = {}

    def run(name, project, command):
        took, peak = stop(project, command, blocks=True)
        peaks[name] = max(peak, peaks.get(name, 0))
        shutil.rmtree(project.capsules)
        return took

    setups = {"ours": ours(folder, FLOOD), "wrought": wroughts(folder, peers, FLOOD)}
    took = interleaved({name: partial(run, name, *setup) for name, setup in setups.items()}, runs=3)
    yield Row("Verifier that prints 200 MB; wrought", took["ours"], "ms", 0.3, took["wrought"])
    yield Row(f"Its peak memory (wrought: {peaks['wrought']:.0f} MB)", peaks["ours"], "MB", 80)


def proof(folder, peers):
    """Ten of 10,000 files change, tests and code, so that all three checks run."""
    project = Project(folder / "big")
    for number in range(10_000):
        project.write(f"package{number // 100}/module{number}.py", "price = 0\n")
    project.commit()
    project.cli("init")
    settings = json.loads((project.root / ".claude/settings.local.json").read_text())
    command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]

    def passing_stop(*flags):
        mark = next(_numbers)
        project.start(f"grep -q {mark} package0/module1.py", *flags)
        for name in [f"package0/module{n}.py" for n in range(1, 8)] + ["test_a.py", "test_b.py"]:
            project.write(name, f"price = {mark}\n")
        took = milliseconds(project, command, blocks=True)
        assert project.state["proof"] == ("unchecked" if flags else "proven")
        project.stop()
        return took

    cases = {"proven": passing_stop, "unchecked": partial(passing_stop, "--no-proof")}
    took = interleaved(cases, runs=7)
    what = "A proof in 10,000 files, beyond the same stop with --no-proof; its runs take no time"
    yield Row(what, took["proven"] - took["unchecked"], "ms", 500)


def names(folder, peers):
    """A pass after a run in which 5 or 500 tests failed, in 20 MB of source."""
    project = Project(folder / "many")
    for number in range(500):
        project.write(f"test_{number}.py", f"def test_case_{number}(): ...\n" + "# filler\n" * 4500)
    project.commit()
    project.cli("init")
    settings = json.loads((project.root / ".claude/settings.local.json").read_text())
    command = settings["hooks"]["Stop"][0]["hooks"][0]["command"]

    def passing_stop(count):
        mark = next(_numbers)
        lines = [f"FAILED test_{n}.py::test_case_{n} - assert 0" for n in range(count)]
        summary = ["= short test summary info =", *lines, f"= {count} failed in 1.0s =\n"]
        project.write("../failing.log", "\n".join(summary))
        fixed = f"grep -q {mark} fix.py && echo '= {count} passed in 1.0s ='"
        project.start(f"{fixed} || ! cat ../failing.log", baseline=True)
        project.write("fix.py", f"price = {mark}\n")
        took = milliseconds(project, command, blocks=True)
        assert project.state["proof"] == "proven"
        project.stop()
        return took

    took = interleaved({count: partial(passing_stop, count) for count in (5, 500)}, runs=5)
    yield Row("A passing stop with 500 once-failing names; with 5", took[500], "ms", 2, took[5])
