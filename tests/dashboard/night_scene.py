"""A night's tasks in every state, in the real files but with fixed times and no processes."""

import os
from datetime import datetime, timedelta
from pathlib import Path

from tests.dashboard import scenes
from tests.dashboard.scenes import EMPTY, NOW, ROUNDS, SHIPPING, Scene, gather_evidence
from tests.support import Project
from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.git.head import read_head
from wrought_tui.loop import events
from wrought_tui.store import capsules
from wrought_tui.store.agent_log import AgentLog
from wrought_tui.store.tasks import TaskFiles, find_run_lock
from wrought_tui.system.locks import take_lock
from wrought_tui.task.reasons import Saved, UsageLimit
from wrought_tui.task.spec import Launch, TaskSpec, Usage
from wrought_tui.task.state import Rehearsal, Task
from wrought_tui.times import format_time


class NightScene:
    def __init__(self, root):
        self.root = Project(root).root
        self.locks, self.logs = {}, {}
        seven = (datetime.now() + timedelta(hours=17)).replace(hour=7, minute=0)
        self._launch = Launch(client="claude", deadline=seven.timestamp(), max_cost=40, batch="b")
        self.reset = seven.replace(hour=6, minute=10).timestamp()
        self._count = 0

    def files(self, name):
        return TaskFiles.named(self.root, name)

    def queue(self, name, **fields):
        files, self._count = self.files(name), self._count + 1
        task = Task(
            project=str(self.root),
            worktree=str(files.worktree),
            branch=f"wrought/{name}",
            spec=TaskSpec(name=name, verifier="pytest -q", prompt=f"Mend {name}."),
            launch=self._launch,
            created_at=format_time(NOW - timedelta(minutes=45)),
            position=self._count,
            **fields,
        )
        with files.locked():
            files.write(task)
        if self._count == 1:
            self.locks["run"] = take_lock(find_run_lock(files.folder.parent), shared=True)

    def begin(self, name, minutes_ago=12, cost=1.0, *, working=False, **fields):
        """Returns the scene of the task's loop."""
        files = self.files(name)
        begun = {"loop_id": "5eed0001", "checked_out": True, "prepared": True}
        state = "working" if working else "resting"
        self.queue(name, usage=Usage(cost_usd=cost), **{"state": state} | begun | fields)
        if working:
            self.locks[name] = take_lock(files.owner_lock)
        named = {"task": name, "finding_id": name, "title": "", "preset_name": "test-fix"}
        scene = Scene(files.worktree, minutes_ago, **named)
        self.logs[name] = AgentLog(scene.store.capsules(scene.loop) / capsules.AGENT_LOG)
        return scene.baseline(ROUNDS, EMPTY, SHIPPING)

    def prove(self, name, minutes_ago=7, cost=1.0, lines=(18, 4), *, ready=True, **fields):
        scene = self.begin(name, minutes_ago, cost, **fields)
        scene.attempt("Guard the empty basket.", ROUNDS)
        scene.attempt("Round halves up.", found=gather_evidence(), whole_change=lines)
        if ready:
            loop, head = scene.loop, read_head(Path(self.files(name).read().project))
            done = Rehearsal(loop_id=loop.loop_id, tree=loop.settled_tree, parent=head, commit="b")
            self.files(name).update(rehearsal=done)
        return scene

    def calls(self, name, tool, text):
        self.logs[name].add([AgentEvent("call", text, tool, text)])

    def release(self, name):
        os.close(self.locks.pop(name))


def morning(root):
    night = NightScene(root)
    stuck = night.begin("vat-rounding", 41, 4.1)
    for _ in range(5):
        stuck.attempt("Round twice.", ROUNDS, whole_change=(31, 12))
    doubted = gather_evidence(without_fix=scenes.make_run())
    night.begin("csv-export", 12, 1.35).attempt("Quote it.", found=doubted, whole_change=(6, 0))
    night.begin("login-500", 9, 0.8).attempt("Catch it.", ROUNDS).then(events.Pause())
    night.prove("dedupe-rows", 7, 1.2)
    night.prove("tz-offset-in-the-weekly-report", 4, 0.65, (9, 1))
    night.prove("null-address", 19, 2.3, (120, 44))
    slow = night.begin("slow-search", 22, 2.9, working=True)
    slow.attempt("Index it.", ROUNDS, EMPTY).attempt("Index more.", ROUNDS)
    night.calls("slow-search", "Edit", "search/index.py")
    held = night.begin("retry-job", 30, 0.9, working=True, reason=UsageLimit(until=night.reset))
    held.attempt("Retry once.", ROUNDS)
    night.queue("pdf-margins")
    night.queue("old-prices", state="discarded", reason=Saved(ref=""))
    return night
