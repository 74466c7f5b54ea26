"""No ending of a run leaves a process behind, or a wrong result."""

import os
import signal
import sys
from contextlib import suppress

import psutil
import pytest

from tests.support import BIN, alive, answer_of, wait_for
from wrought_tui.store import capsules

# A shell, a child that ignores SIGTERM, and on Linux one that has left the session.
FAMILY = "(trap '' TERM; exec sleep 600) & echo $! > ../stubborn; "
if sys.platform == "linux":
    FAMILY += "(setsid sh -c 'echo $$ > ../escaped; exec sleep 600' &); "
FAMILY += "echo $$ > ../shell; sleep 600"


def family(project):
    names = ["stubborn", "shell", *(["escaped"] if sys.platform == "linux" else [])]
    return [project.pid_in(f"../{name}") for name in names]


def running(project, *flags):
    project.start(FAMILY, *flags)
    hook = project.spawn_stop()
    return hook, family(project)


def test_a_timeout_is_a_failed_iteration(project):
    hook, pids = running(project, "--timeout", 2)
    assert "timed out after 2 s" in answer_of(hook)["reason"]
    assert not any(map(alive, pids))
    assert project.status()["history"][0]["result"] == "fail"


def test_cancel_returns_when_the_verifier_is_dead_and_the_agent_is_let_go(project):
    hook, pids = running(project)
    project.cli("cancel")
    assert not any(map(alive, pids))
    answer = answer_of(hook)
    assert "decision" not in answer
    assert "Cancelled by the operator" in answer["systemMessage"]
    assert [row["result"] for row in project.state["history"]] == ["cancelled"]
    assert project.hook("PreToolUse") == {}


def test_active_false_in_the_state_file_cancels_a_run(project):
    hook, pids = running(project)
    project.edit_state(active=False)
    assert "decision" not in answer_of(hook)
    assert not any(map(alive, pids))
    assert project.state["status"] == "cancelled"


@pytest.mark.parametrize("victims", ["hook", "every descendant", "supervisor"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_costs_no_budget(project, victims, number):
    hook, pids = running(project)
    parent = psutil.Process(hook.pid)
    chosen = {
        "hook": [parent],
        "supervisor": parent.children(),
        "every descendant": [*reversed(parent.children(recursive=True)), parent],
    }[victims]
    if number == signal.SIGKILL and victims != "hook":
        # Nothing is left that could find a process outside the group.
        chosen += [psutil.Process(pid) for pid in pids[2:]]
        if victims == "every descendant":
            chosen.reverse()
    for process in chosen:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
    assert "block" not in hook.communicate()[0]
    wait_for(lambda: not any(map(alive, pids)), "the verifier to die")
    status = wait_for(lambda: (s := project.status())["status"] == "running" and s)
    assert "interrupted" in status["reason"]
    assert (status["current_iteration"], status["history"]) == (0, [])


def test_a_child_that_keeps_the_pipe_open_delays_nothing(project):
    project.start("sleep 600 & echo $! > ../child; exit 1")
    assert "exit 1" in project.stop()["reason"]
    wait_for(lambda: not alive(project.pid_in("../child")))


def test_the_result_of_a_cancelled_loop_never_lands_in_the_next(project):
    project.start("trap '' TERM; echo $$ > ../pid; until test -e ../go; do sleep 0.01; done")
    hook = project.spawn_stop()
    project.pid_in("../pid")
    os.kill(hook.pid, signal.SIGSTOP)
    project.write("../go", "")
    wait_for(lambda: not alive(project.pid_in("../pid")))
    project.cli("cancel")
    project.start("false", "--finding", "F2")
    os.kill(hook.pid, signal.SIGCONT)
    assert "decision" not in answer_of(hook)
    status = project.status()
    assert (status["finding_id"], status["status"], status["history"]) == ("F2", "running", [])


def test_fix_oracle_during_a_run_voids_it_and_reaches_the_agent_at_that_stop(project):
    hook, pids = running(project)
    project.cli("fix-oracle", "It hangs.", "--verifier", "true")
    assert "It hangs." in answer_of(hook)["reason"]
    assert not any(map(alive, pids))
    assert "passed" in project.stop()["reason"]


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce a memory limit")
def test_a_huge_output_is_cut_and_never_held_in_memory(project):
    project.start(
        "ulimit -Sv hard; yes 'a line of output' | head -c 200000000; echo 'error: last'; false"
    )
    capped = ["sh", "-c", 'ulimit -Sv 150000; exec "$0"', BIN / "wrought-tui-hook"]
    assert "error: last" in project.stop(argv=capped)["reason"]
    log = project.capsules / "test-fix/iter_0/run.log"
    size, end = log.stat().st_size, capsules.read_tail(log, 1_100_000)
    log.unlink()
    assert 90_000_000 < size <= 100_000_000
    assert "log limit reached" in end
    assert end.endswith("error: last\n\nVerdict: The verifier failed (exit 1).\n")


@pytest.mark.skipif(sys.platform != "linux", reason="orphans are found only on Linux")
def test_a_child_in_a_group_of_its_own_ends_with_the_verifier(project):
    project.start("set -m; sleep 600 & echo $! > ../child; exit 1")
    project.stop()
    wait_for(lambda: not alive(project.pid_in("../child")))


def test_a_signal_just_after_a_read_loses_nothing_that_the_supervisor_said(project):
    project.start("echo output; sleep 600")
    interrupted_at_its_first_read = (
        "import os, wrought_tui.hook as hook\n"
        "engine, read = os.getpid(), os.read\n"
        "def interrupted(fd, size):\n"
        "    data = read(fd, size)\n"
        "    if os.getpid() == engine and size == 1 << 16:\n"
        "        os.read = read\n"
        "        raise KeyboardInterrupt\n"
        "    return data\n"
        "os.read = interrupted\n"
        "hook.main()"
    )
    assert project.stop(argv=[sys.executable, "-c", interrupted_at_its_first_read]) == {}
    assert project.status()["reason"] == "The verifier was interrupted, at no cost in budget."
