"""Seeded interleavings of a user's work with proofs and kills."""

import random
import signal
from contextlib import suppress

import psutil

from tests.proof.busy_user import BusyUser
from tests.proof.test_swap import has_died
from tests.support import wait_for
from wrought_tui.system.paths import project_state_folder


def kill(hook, rng):
    """Kill the hook, its supervisor, or both."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(hook.pid)
        process.suspend()
        children = process.children()
        supervisors = [child for child in children if child.name() == process.name()]
        choices = [[process], supervisors, [*supervisors, process]]
        for victim in rng.choice(choices):
            with suppress(psutil.NoSuchProcess):
                victim.kill()
    hook.send_signal(signal.SIGCONT)


def test_no_line_that_the_user_wrote_is_lost(project, rounds):
    for name in ("a.py", "test_a.py"):
        project.write(name, "old\n")
    project.commit()
    # It always passes, so that a proof which ends is unproven and can be sent back.
    project.start("sleep 0.03", "--max-iterations", 500)
    user = BusyUser(project.root, ["a.py", "test_a.py", "new.py"])
    journal = project_state_folder(project.root) / "journal.json"
    for seed in range(rounds):
        rng = random.Random(seed)
        for name in user.names:
            user.append(project.root / name)
        hook = project.spawn_stop()
        wait_for(lambda hook=hook: journal.exists() or hook.poll() is not None)
        user.work(rng, rng.randint(0, 6))
        if rng.random() < 0.7:
            kill(hook, rng)
        user.work(rng, rng.randint(0, 4))
        hook.communicate()
        wait_for(lambda: project.state["status"] != "verifying" or has_died(project))
        project.prompt()
        assert not user.list_lost(), f"seed {seed}"
        assert not journal.exists()
        assert not (project.root / ".git/index.lock").exists()
        if project.state["status"] == "passed":
            project.cli("extend", 1)
            project.prompt()
        assert project.state["status"] == "running"
    assert any(project_state_folder(project.root).glob("kept/*/before/*")), "a save met a swap"
