"""Nothing is lost or doubled, wherever a process is killed. `--rounds 100` is the long form."""

import random
import time
from contextlib import suppress

import psutil

from tests.runner.night import HANG, Night, fix
from tests.support import alive, wait_for
from wrought_tui.system.paths import state_folder

NAMES = ("one", "two")
KILLS_IN_A_NIGHT = 5
# It fails once and then fixes, however often it is launched. A second agent finds the lock taken.
AGENT = """\
exec 9> $OUT/$WROUGHT_TASK.lock
python -Sc 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)'
[ $? != 1 ] || touch $OUT/doubled
sleep 0.2
if grep -q 'iteration 1/' "$turns/$n"; then {fix}; else echo 'note = 1' > {name}_note.py; fi
"""


def kill(processes):
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def list_descendants(processes):
    found = []
    for process in processes:
        with suppress(psutil.Error):
            found += process.children(recursive=True)
    return found


def kill_in_a_run(night, chance):
    runs = [night.spawn_run() for _ in range(chance.choice((1, 1, 2)))]
    time.sleep(chance.uniform(0.3, 1.5))
    schedulers, workers = [psutil.Process(run.pid) for run in runs], night.workers()
    victims = {
        "run": schedulers,
        "a worker or a supervisor": chance.sample(workers, min(1, len(workers))),
        "workers and supervisors": workers,
        "agents and git": [p for p in list_descendants(workers) if p not in workers],
        "everything": [*schedulers, *workers, *list_descendants(workers)],
    }
    kill(victims[chance.choice(sorted(victims))])
    return runs


def kill_in_a_landing(night, chance):
    land = night.spawn_cli("land")
    time.sleep(chance.uniform(0.25, 0.8))
    land.kill()
    land.communicate()
    for name in NAMES:
        files = night.git("ls-tree", "--name-only", "main").split()
        assert ("good" in night.git("show", f"main:{name}.py")) == (f"{name}_note.py" in files)


def test_kills_at_random_points_lose_and_double_nothing(tmp_path, rounds):
    chance = random.Random(13)
    for number in range(max(1, rounds // KILLS_IN_A_NIGHT)):
        night = Night(tmp_path / str(number) / "shop")
        for name in NAMES:
            night.add(name, AGENT.format(fix=fix(name), name=name))
        start = night.git("rev-parse", "HEAD").strip()
        runs = [run for _ in range(3) for run in kill_in_a_run(night, chance)]
        for run in runs:
            assert "Traceback" not in run.communicate()[1]
        night.run()

        loops = [task["loop"] for task in night.tasks().values()]
        assert [[row["result"] for row in loop["history"]] for loop in loops] == [
            ["fail", "pass"]
        ] * 2
        store = (night.root / ".git/info/wrought-checkpoints").read_text().strip()
        starts = state_folder().glob(f"checkpoints/{store}/loops/*/start")
        started = [path.parent.name for path in starts]
        assert sorted(started) == sorted(loop["loop_id"] for loop in loops)
        assert not (night.outside / "doubled").exists()

        for _ in range(2):
            kill_in_a_landing(night, chance)
        night.cli("land")
        assert night.git("rev-list", "--count", f"{start}..main") == "2\n"
        assert len(night.git("diff", "--name-only", start).split()) == 4
        assert night.git("status", "--porcelain") + night.git("branch", "--list", "wrought/*") == ""
        assert len(night.git("worktree", "list").splitlines()) == 1


def test_an_agent_that_outlives_its_worker_and_supervisor_is_ended_first(night):
    night.add("vat", HANG, fix("vat"))
    run = night.spawn_run()
    strays = night.pid_in("../agent.pid"), night.pid_in("../child.pid")
    processes = [psutil.Process(run.pid), *night.workers()]
    for process in processes:
        process.suspend()
    kill(processes)
    run.communicate()
    wait_for(lambda: night.task("vat")["needs_you"])
    assert all(map(alive, strays))
    night.cli("resume", "--loop", "vat")
    assert night.rested("vat", "passed")["loop"]["current_iteration"] == 1
    assert not any(map(alive, strays))
