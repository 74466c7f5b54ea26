"""What the overview costs with many tasks, and with agents that never pause."""

import itertools
import random
import threading
import time
from functools import partial

from tests.benchmarks.measures import Row, interleaved
from tests.benchmarks.screens import (
    DASHBOARD,
    SUMMARY,
    cpu_seconds,
    milliseconds_to,
    p95,
    small_loop,
)
from tests.dashboard.night_scene import NightScene
from tests.dashboard.scenes import ROUNDS
from tests.terminal import Terminal

TASKS, AGENTS, EVENTS_PER_SECOND = 100, 10, 20
BUSY_SECONDS = 15


def hundred_tasks(folder, _):
    small, night = small_loop(folder / "small"), NightScene(folder / "shop")
    for number in range(TASKS):
        night.prove(f"task-{number:03}")

    def show_all():
        with Terminal(DASHBOARD, night.root, lines=TASKS + 20) as terminal:
            terminal.wait_for(f"task-{TASKS - 1:03}")
            return (time.perf_counter() - terminal.began) * 1000

    first_frame = partial(milliseconds_to, SUMMARY, DASHBOARD, small.root)
    took = interleaved({"small": first_frame, "all": show_all}, runs=11)
    yield Row("All rows of 100 tasks; first frame", took["all"], "ms", 2, took["small"])


def write_events(night, stopped):
    began = time.monotonic()
    for number in itertools.count():
        for name in night.logs:
            night.calls(name, "Edit", f"{name}/file{number}.py")
        if stopped.wait(began + (number + 1) / EVENTS_PER_SECOND - time.monotonic()):
            return


def time_keys(terminal, down, up):
    """Each key selects the other of two tasks."""
    rng = random.Random(1)
    for key, name in [(down, "agent-1"), (up, "agent-0")] * 40:
        terminal.idle(rng.uniform(0.1, 0.3))
        terminal.forget()
        began = time.perf_counter()
        terminal.press(key)
        terminal.wait_for(f"▸● {name}")
        yield (time.perf_counter() - began) * 1000


def busy_agents(folder, _):
    night, stopped = NightScene(folder / "shop"), threading.Event()
    for number in range(AGENTS):
        night.begin(f"agent-{number}", working=True).attempt("Once.", ROUNDS)
    writer = threading.Thread(target=write_events, args=(night, stopped), daemon=True)
    writer.start()
    with Terminal(DASHBOARD, night.root) as terminal:
        terminal.wait_for("editing agent-9")
        for screen, opening, keys in (("overview", "", "jk"), ("Agent tab", "7", "JK")):
            terminal.press(opening)
            terminal.idle(2)
            before = cpu_seconds(terminal.process.pid)
            terminal.idle(BUSY_SECONDS)
            share = (cpu_seconds(terminal.process.pid) - before) / BUSY_SECONDS * 100
            yield Row(f"Ten busy agents, {screen}: of one core", share, "%", 15)
            yield Row("Its key to screen, p95", p95(time_keys(terminal, *keys)), "ms", 100)
    stopped.set()
    writer.join()
