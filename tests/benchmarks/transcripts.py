"""What it costs to watch an agent whose transcript is long."""

import json
import time
from functools import partial
from itertools import count

from tests.benchmarks.measures import Row, interleaved
from tests.benchmarks.screens import DASHBOARD, SUMMARY, milliseconds_to, small_loop
from tests.terminal import Terminal

OUTPUT = "tests/test_basket.py::test_total_rounds_half_up PASSED\n" * 40


def encode(role, **block):
    entry = {"type": role, "timestamp": "2026-03-02T15:00:00Z", "message": {"content": [block]}}
    return json.dumps(entry) + "\n"


def write_transcript(path, size):
    """Claude Code's format, with words, a call and its result in each turn."""
    with path.open("w") as file:
        for call_id in map(str, count()):
            if size <= 0:
                break
            size -= file.write(
                encode("assistant", type="text", text="I'll run the tests again.")
                + encode("assistant", type="tool_use", id=call_id, name="Bash", input={"cmd": "t"})
                + encode("user", type="tool_result", tool_use_id=call_id, content=OUTPUT)
            )
        file.write(encode("assistant", type="text", text="thelastwords"))


def huge_transcript(folder, _):
    small, long = small_loop(folder / "small"), small_loop(folder / "long")
    write_transcript(path := folder / "transcript.jsonl", 100_000_000)
    long.stop(SUMMARY, transcript_path=str(path))
    peaks = []

    def open_end():
        with Terminal(DASHBOARD, long.root) as terminal:
            terminal.wait_for(SUMMARY)
            terminal.press("7")
            terminal.wait_for("thelastwords")
            took = (time.perf_counter() - terminal.began) * 1000
            peaks.append(terminal.peak_megabytes)
            return took

    first_frame = partial(milliseconds_to, SUMMARY, DASHBOARD, small.root)
    took = interleaved({"small": first_frame, "end": open_end}, runs=11)
    path.unlink()
    what = "Launch to the end of a 100 MB transcript; first frame"
    yield Row(what, took["end"], "ms", 2, took["small"])
    yield Row("Its peak memory", max(peaks), "MB", 100)
