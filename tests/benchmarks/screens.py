"""What the dashboard costs, as a whole process on a pseudo-terminal."""

import random
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import psutil

from tests.benchmarks.measures import Row, interleaved
from tests.support import AGENT, BIN, Project, alive
from tests.terminal import Terminal
from wrought_tui.loop.events import AgentIdle, Sender
from wrought_tui.store import caches, capsules
from wrought_tui.store.layout import Store, digest
from wrought_tui.store.transaction import LoopFile

DASHBOARD = [BIN / "wrought-tui"]
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    def compose(self):
        yield Static("first frame")

Empty().run()
"""
SUMMARY = "Round per line"
IDLE_SECONDS = 30
END = "\x1b[F"


def small_loop(folder):
    project = Project(folder)
    project.start("echo 'error: 904 != 905'; false", env=AGENT)
    project.stop(SUMMARY)
    return project


def grown(model, root, iterations):
    """A project whose loop is the model's, with its one iteration repeated."""
    loop, store = LoopFile(Store(model.root)).read(), Store(Project(root).root)
    rows = tuple(loop.history[0].replace(iteration=number) for number in range(iterations))
    loop = loop.replace(history=rows, current_iteration=iterations, max_iterations=1000)
    for row in rows:
        folder = capsules.make_empty(store.capsules(loop) / f"iter_{row.iteration}")
        for file in (model.capsules / "test-fix/iter_0").iterdir():
            (folder / file.name).write_bytes(file.read_bytes())
    with store.locked(writing=True):
        store.write(loop, replaces=digest(None))
    caches.remember_project(store.root)
    return store.root


def milliseconds_to(text, argv, cwd):
    with Terminal(argv, cwd) as terminal:
        terminal.wait_for(text)
        return (time.perf_counter() - terminal.began) * 1000


def first_frames(folder, _):
    small = small_loop(folder / "small")
    many = [grown(small, folder / f"project{number}", 50) for number in range(100)]
    long = grown(small, folder / "long", 1000)
    took = interleaved(
        {
            "empty": partial(
                milliseconds_to, "first frame", [sys.executable, "-c", EMPTY_APP], folder
            ),
            "small": partial(milliseconds_to, SUMMARY, DASHBOARD, small.root),
            "many": partial(milliseconds_to, SUMMARY, [*DASHBOARD, "watch", "--all"], many[0]),
            "long": partial(milliseconds_to, SUMMARY, DASHBOARD, long),
        },
        runs=11,
    )
    yield Row("First frame; an empty Textual app", took["small"], "ms", 2.5, took["empty"])
    yield Row(
        "First frame, 100 projects of 50; one small loop", took["many"], "ms", 2, took["small"]
    )
    yield Row("First frame, a loop of 1,000; one small loop", took["long"], "ms", 2, took["small"])


def cpu_seconds(pid):
    """To the nanosecond, which /proc/PID/stat is not."""
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def delays(terminal, write):
    rng = random.Random(1)
    for number in range(60):
        # At any phase of the dashboard's timers.
        terminal.idle(rng.uniform(0.15, 0.35))
        began = time.perf_counter()
        write(f"mark{number}x")
        terminal.wait_for(f"mark{number}x")
        yield (time.perf_counter() - began) * 1000


def p95(samples):
    return statistics.quantiles(list(samples), n=20)[-1]


def cancel_delay(folder):
    project = Project(folder)
    project.start("echo $$ > pid; sleep 600")
    hook = project.spawn_stop()
    verifier = psutil.Process(project.pid_in("pid"))
    with Terminal(DASHBOARD, project.root) as terminal:
        terminal.wait_for("Cancel")
        terminal.press("c")
        terminal.idle(1)
        began = time.perf_counter()
        terminal.press("y")
        while alive(verifier.pid):
            terminal.idle(0.002)
        took = time.perf_counter() - began
    hook.communicate()
    return took * 1000


def live(folder, _):
    project = small_loop(folder / "small")
    loop_file, loop_id = LoopFile(Store(project.root)), project.state["loop_id"]

    def append(text):
        with (project.capsules / "test-fix/iter_0/run.log").open("a") as log:
            print(text, file=log)

    with Terminal(DASHBOARD, project.root) as terminal:
        terminal.wait_for(SUMMARY)
        terminal.idle(3)
        before = cpu_seconds(terminal.process.pid)
        terminal.idle(IDLE_SECONDS)
        used = cpu_seconds(terminal.process.pid) - before
        yield Row("Dashboard's peak memory", terminal.peak_megabytes, "MB", 75)
        yield Row("Idle dashboard, of one core", used / IDLE_SECONDS * 100, "%", 0.5)
        state = delays(
            terminal, lambda text: loop_file.apply(loop_id, AgentIdle(Sender("A"), text))
        )
        yield Row("State write to screen, p95", p95(state), "ms", 150)
        terminal.press("2")
        yield Row("Log write to screen, p95", p95(delays(terminal, append)), "ms", 150)
    worst = max(cancel_delay(folder / f"cancel{number}") for number in range(7))
    yield Row("Cancel key to dead verifier, worst of 7", worst, "ms", 300)


def huge_log(folder, peers):
    project = small_loop(folder / "small")
    log = project.capsules / "test-fix/iter_0/run.log"
    line = (
        b"2026-03-02 15:00:00 INFO tests/test_basket.py::test_total_rounds_half_up PASSED "
        + b"." * 27
    )
    with log.open("wb") as file:
        while file.tell() < 1 << 30:
            file.write((line + b"\n") * 10_000)
        file.write(b"thelastline\n")

    peaks = {}

    def last_line(argv, first, keys):
        with Terminal(argv, project.root) as terminal:
            terminal.wait_for(first)
            terminal.press(keys)
            while not terminal.shows("thelastline", 0.25):
                assert time.perf_counter() - terminal.began < 600
                terminal.press(keys)
            took = (time.perf_counter() - terminal.began) * 1000
            terminal.idle(5)  # The index is built after the tail is shown, and takes memory too.
            peaks[keys] = max(peaks.get(keys, 0), terminal.peak_megabytes)
            return took

    cases = {END: ([peers.toolong, log], ""), "2": (DASHBOARD, SUMMARY)}
    took = interleaved({key: partial(last_line, *case, key) for key, case in cases.items()}, runs=5)
    log.unlink()
    what = "Launch to last line of a 1 GiB log; toolong, End pressed"
    yield Row(what, took["2"], "ms", 0.4, took[END])
    yield Row(f"Its peak memory (toolong: {peaks[END]:,.0f} MB)", peaks["2"], "MB", 100)
