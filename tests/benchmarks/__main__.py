"""`make bench`: every speed and memory target, as ratios within one run. Linux only."""

import argparse
import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

import wrought_tui
from tests.benchmarks import (
    confinement,
    landing,
    overview,
    review,
    screens,
    stops,
    tasks,
    transcripts,
)
from tests.benchmarks.peers import Peers
from tests.support import BIN

GROUPS = {
    "stops": stops.idle_and_active,
    "proof": stops.proof,
    "names": stops.names,
    "flood": stops.flood,
    "confinement": confinement.one_command,
    "turns": tasks.between_turns,
    "output": tasks.agent_output,
    "queue": tasks.queue,
    "baselines": tasks.shared_baseline,
    "flaky": landing.flaky_handling,
    "landing": landing.landing,
    "second": landing.second_tests,
    "frames": screens.first_frames,
    "live": screens.live,
    "overview": overview.hundred_tasks,
    "agents": overview.busy_agents,
    "review": review.large_change,
    "transcript": transcripts.huge_transcript,
    "log": screens.huge_log,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of: {', '.join(GROUPS)}")
    parser.add_argument("--jq", type=Path, action="append", default=[], help="another jq to try")
    options = parser.parse_args()
    compileall.compile_dir(Path(wrought_tui.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory(prefix="wrought-bench-") as folder:
        scratch = Path(folder).resolve()
        peers = Peers(scratch / "peers", options.jq)
        path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()
        os.environ.update(HOME=str(scratch), PATH=path, LANG="C.UTF-8", TERM="xterm-256color")
        print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
        print("\n| What | Ours | Beside | Result | Target | |\n|---|--:|--:|--:|--:|---|")
        rows = []
        for name in options.groups or GROUPS:
            for row in GROUPS[name](scratch / name, peers):
                print(row, flush=True)
                rows.append(row)
    return not all(row.holds for row in rows)


sys.exit(main())
