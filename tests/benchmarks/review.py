"""What a large change costs to open and to scroll in the review."""

import random
import time
from functools import partial

from tests.benchmarks.measures import Row, interleaved
from tests.benchmarks.screens import DASHBOARD, p95
from tests.dashboard.night_scene import NightScene
from tests.dashboard.scenes import gather_evidence
from tests.terminal import Terminal
from wrought_tui.git.checkpoints import Checkpoints

FILES, RUNS = 100, 7
LINES = 25
"""Each file has this many removed and as many added, which is more than a screen."""
JUMPS, STEPS = 20, 4
MARGIN = 3
"""The review keeps this many rows in sight above its cursor."""


def begin_line(file, line, function="round"):
    return f"total_{file}_{line} = {function}("


def prove_change(folder, files):
    night = NightScene(folder)
    scene = night.begin("rounding")

    def write(function):
        for file in range(files):
            starts = (begin_line(file, line, function) for line in range(LINES))
            text = "".join(f'{start}cents * rates["vat"] / 100)  # in cents\n' for start in starts)
            scene.project.write(f"shop/prices_{file:04}.py", text)

    write("int")
    scene.project.commit()  # A checkpoint leaves out an untracked folder of this size.
    checkpoints = Checkpoints.open(scene.root)
    scene.save(start_tree=checkpoints.snapshot().tree)
    write("round")
    scene.stops("Round it.").finishes(tree=checkpoints.snapshot().tree, found=gather_evidence())
    night.prove("second-row", ready=False)  # With one task there would be no overview.
    return night.root


def time_key(terminal, key, text):
    terminal.forget()
    began = time.perf_counter()
    terminal.press(key)
    terminal.wait_for(text)
    return (time.perf_counter() - began) * 1000


def open_review(terminal):
    terminal.wait_for("▸✓ rounding")
    terminal.idle(1)
    return time_key(terminal, "\r", begin_line(0, 0, "int"))


def time_opening(root):
    """Each is a process's first review, so loading the lexer counts."""
    with Terminal(DASHBOARD, root) as terminal:
        return open_review(terminal)


def time_scrolling(terminal):
    """Jump to a file not yet drawn, then go up by lines. Each key brings a line into sight."""
    rng = random.Random(1)
    terminal.press("}")
    for file in range(1, min(FILES, JUMPS + 1)):
        terminal.idle(0.3)
        yield "file", time_key(terminal, "}", begin_line(file, 0, "int"))
        for step in range(1, STEPS + 1):
            terminal.idle(rng.uniform(0.1, 0.2))
            yield "line", time_key(terminal, "k", begin_line(file - 1, LINES - MARGIN - step))
        terminal.press("}")


def large_change(folder, _):
    roots = {files: prove_change(folder / f"shop{files}", files) for files in (FILES, 10 * FILES)}
    took = interleaved({files: partial(time_opening, root) for files, root in roots.items()}, RUNS)
    what = f"Key to the review of {2 * LINES * FILES:,} lines in {FILES} files"
    yield Row(what, took[FILES], "ms", 300)
    yield Row("Ten times as many; that review", took[10 * FILES], "ms", 10, took[FILES])
    with Terminal(DASHBOARD, roots[FILES]) as terminal:
        open_review(terminal)
        samples = list(time_scrolling(terminal))
    for unit in ("line", "file"):
        delay = p95(delay for moved, delay in samples if moved == unit)
        yield Row(f"Scrolling it by a {unit}, p95", delay, "ms", 50)
