"""What the way from a pass to a commit costs, mostly in runs of the tests."""

import json
import time
from functools import partial

from tests.benchmarks import stops
from tests.benchmarks.measures import Row, interleaved

FIX = "touch fix-$WROUGHT_TASK.py"


class Night:
    """Each command leaves a line, with its kind, in a file."""

    def __init__(self, folder, count, agent=FIX):
        self.project, self.count = stops.shop(folder), count
        self.project.git("config", "user.name", "Operator")
        self.project.git("config", "user.email", "operator@example.invalid")
        self._runs = self.project.write("../runs", "")
        entries = "".join(
            f'[tasks.t{n}]\nverifier = "echo verifier >> {self._runs}; test -e fix-t{n}.py"\n'
            for n in range(count)
        )
        suite = f'regression = "echo suite >> {self._runs}"\n'
        tasks = self.project.write("../night.toml", suite + entries)
        run = self.project.spawn_cli("run", tasks, "--agent", agent, "--unconfined", "-j", "4")
        run.communicate()
        assert run.returncode == 0

    def take_runs(self):
        kinds = self._runs.read_text().split()
        self._runs.write_text("")
        return kinds

    def time(self, *arguments):
        began = time.perf_counter()
        process = self.project.spawn_cli(*arguments)
        process.communicate()
        assert process.returncode == 0
        return (time.perf_counter() - began) * 1000

    def land(self):
        took = self.time("land")
        tasks = json.loads(self.project.cli("status", "--json"))["tasks"]
        assert [task["state"] for task in tasks] == ["landed"] * self.count
        return took


def landing(folder, peers):
    night = Night(folder, 10)
    before = night.take_runs()
    status = interleaved({"status": lambda: night.time("status")}, runs=5)["status"]
    yield Row("Landing 10 ready tasks; one `status`", night.land(), "ms", 10, status)
    yield Row("Tests that this runs", len(after := night.take_runs()), "runs", 0)
    what = "Runs of the suite for each task, from `run` to landed"
    yield Row(what, (before + after).count("suite") / 10, "runs", 2.2)

    night = Night(folder, 10, f"{FIX} test_$WROUGHT_TASK.py")
    night.land()
    yield Row("Where each fix changes tests", night.take_runs().count("suite") / 10, "runs", 3.2)

    for count in (10, 100):
        night = Night(folder, count)
        night.take_runs()
        night.project.write("later", "")
        night.project.commit()
        night.land()
        what = f"Verifier runs for each of {count} tasks, with HEAD moved"
        yield Row(what, night.take_runs().count("verifier") / count, "runs", 3)


def flaky_handling(folder, peers):
    project = stops.shop(folder)
    runs = project.write("../runs", "")
    count = f"open('{runs}', 'a').write('x')"
    project.write("conftest.py", f"{count}\n")
    project.write("test_price.py", "import module0\ndef test_price(): assert module0.price == 2\n")
    project.write("test_other.py", "def test_other(): pass\n")
    project.commit()
    project.start("pytest -q test_price.py", baseline=True)
    runs.write_text("")
    project.write("module0.py", "price = 2\n")
    project.stop()
    assert project.status()["proof"] == "proven"
    needed = len(("verifier", "regression", "without the fix", "repeat"))
    yield Row(
        "Reruns in a pass with no newly failing test", len(runs.read_text()) - needed, "runs", 0
    )


def second_tests(folder, peers):
    """The second of two tasks never passes. Our share is what remains beside pytest's two runs."""
    test = "import module0\ndef test_price(): assert module0.price == 2\n"
    agent = (
        'echo $WROUGHT_ROLE $WROUGHT_TASK >> "$TURNS"; if [ $WROUGHT_ROLE = tests ]; '
        "then cp test_price.py test_second.py; "
        'elif [ $WROUGHT_TASK = right ]; then echo "price = 2" > module0.py; fi'
    )

    def time_run(*flags):
        project = stops.shop(folder)
        project.write("test_price.py", test)
        project.commit()
        text = 'verifier = "pytest -q"\nmax_iterations = 1\n[tasks.right]\n[tasks.wrong]\n'
        arguments = ("run", project.write("../night.toml", text), "--agent", agent, "-j", "1")
        turns, began = project.write("../turns", ""), time.perf_counter()
        project.spawn_cli(*arguments, *flags, env={"TURNS": str(turns)}).communicate()
        roles[flags] = turns.read_text().splitlines()
        return time.perf_counter() - began

    def time_pytest():
        project = stops.shop(folder)
        project.write("test_price.py", test)
        began = time.perf_counter()
        project.spawn(["pytest", "-q"]).communicate()
        return time.perf_counter() - began

    roles, without = {}, partial(time_run, "--no-second-tests")
    took = interleaved({"with": time_run, "without": without, "pytest": time_pytest}, runs=3)
    for name, limit in (("right", 1), ("wrong", 0)):
        what = f"Turns for second tests, in a task whose fix is {name}"
        yield Row(what, roles[()].count(f"tests {name}"), "turns", limit)
    share = took["with"] - took["without"] - 2 * took["pytest"]
    yield Row("Our share of a task's second tests", share * 1000, "ms", 1000)
