"""A loop that is driven by the rules alone, with no file or process."""

from wrought_tui.loop import events
from wrought_tui.loop.effects import AnnouncePass, FindChanges, RunProcess
from wrought_tui.loop.machine import step
from wrought_tui.loop.results import Run, TestReport, TestResult
from wrought_tui.loop.rules.helpers import set_working
from wrought_tui.loop.state import Loop

NOW = "2026-03-02T15:00:00Z"
AGENT = events.Sender("A", model="everyday")


def failing(*names, outcome="fail", step="verifier", run=None, **report):
    failures = tuple(TestResult(name=name) for name in names)
    facts = {"failures": failures, "failed": len(names), "ran": 5, "signature": "-".join(names)}
    report = TestReport(**facts | report)
    return Run(outcome=outcome, step=step, exit_code=1, report=report, **run or {})


def passing(**fields):
    return Run(**{"outcome": "pass", "exit_code": 0, "report": TestReport(ran=5)} | fields)


class Driver:
    def __init__(self, preset="test-fix", **fields):
        fields = {"preset_name": preset, "verifier_command": "check"} | fields
        self.loop = set_working(Loop(**fields))

    def send(self, event):
        self.loop, effect = step(self.loop, event, NOW)
        return effect.answer if isinstance(effect, AnnouncePass) else effect

    def finish(self, run):
        return self.send(events.RunFinished(self.loop.activities, run, "settled"))

    def baseline(self, run, regression=None):
        self.send(events.BaselineBegan())
        return self.send(events.BaselineFinished(self.loop.activities, run, regression))

    def stop(self, run=None, *, message="Done.", changed=None, sender=AGENT, **fields):
        """The run is reported only if the rules ask for one."""
        event = events.AgentStopped(sender, message, **fields)
        effect = self.send(event)
        if isinstance(effect, FindChanges):
            effect = self.send(event._replace(changes=events.ChangedFiles(changed)))
        return self.finish(run) if run and isinstance(effect, RunProcess) else effect

    def reach_redline(self):
        while self.loop.budget_left:
            self.stop(failing("a"))
        self.stop(message="The test looks right.")
        return self
