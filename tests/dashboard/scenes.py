"""Loops in every state, made by the real rules and store but with fixed times and ids."""

from datetime import UTC, datetime, timedelta
from zlib import crc32

from tests.support import Project
from wrought_tui.evidence.output import read_output
from wrought_tui.loop import events
from wrought_tui.loop.citations import Citation, CitationReport
from wrought_tui.loop.effects import RedlineReply
from wrought_tui.loop.guards.proof import ProofEvidence, judge_proof, list_checks, name_folder
from wrought_tui.loop.machine import step
from wrought_tui.loop.results import Run
from wrought_tui.loop.rules.helpers import set_working
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.store.layout import Store
from wrought_tui.times import format_time

NOW = datetime(2026, 3, 2, 14, 30, tzinfo=UTC)
ROUNDS, EMPTY, SHIPPING = "test_total_rounds", "test_empty_basket", "test_free_shipping"
EXCERPT = "test_basket.py:9\n>   assert total(1005, 10) == 905\nE   assert 904 == 905"
DIFF = """\
diff --git a/basket.py b/basket.py
--- a/basket.py
+++ b/basket.py
@@ -3,3 +3,3 @@ def total(cents, percent):
     share = (100 - percent) / 100
-    return int(cents * share)
+    return round(cents * share)
"""


def pytest_output(failing):
    lines = ["============ test session starts ============", "collected 6 items", ""]
    lines += ["============ FAILURES ============"] if failing else []
    for name in failing:
        lines += [f"____________ {name} ____________", "", ">   assert total(1005, 10) == 905"]
        lines += ["\x1b[31mE   assert 904 == 905\x1b[0m", "", "test_basket.py:9: AssertionError"]
    lines += ["============ short test summary info ============"] if failing else []
    lines += [f"FAILED test_basket.py::{name} - assert 904 == 905" for name in failing]
    failed = f"{len(failing)} failed, " if failing else ""
    return "\n".join(
        [*lines, f"============ {failed}{6 - len(failing)} passed in 4.10s ============\n"]
    )


def make_run(*failing, **fields):
    code = int(bool(failing))
    reading = read_output(pytest_output(failing), code)
    # Neither a signature's value nor an excerpt's layout is promised to stay the same.
    reading = reading.replace(signature=f"{crc32(repr(failing).encode()):x}" if failing else "")
    reading = reading.replace(excerpt=EXCERPT if failing else "")
    outcome = "fail" if failing else "pass"
    return Run(
        **{"outcome": outcome, "exit_code": code, "reading": reading, "seconds": 4.1} | fields
    )


def gather_evidence(**changes):
    """Return what the checks find for an honest fix with a new test."""
    return ProofEvidence(
        tests=("test_basket.py",),
        code=("basket.py",),
        without_fix=make_run(ROUNDS, EMPTY),
        original_tests=make_run(),
        repeats=(make_run(),),
        scan_doubts=(),
    )._replace(**changes)


class Scene:
    """One loop. Each method moves it on by a minute, and returns the scene."""

    def __init__(self, root, minutes_ago=12, **fields):
        self.project = Project(root)
        self.root = self.project.root
        self._time = NOW - timedelta(minutes=minutes_ago)
        defaults = {
            "loop_id": "5eed0001",
            "finding_id": "F1",
            "title": "Discount rounding",
            "verifier_command": "pytest -q",
            "start_tree": "start",
            "wants_proof": True,
            "started_at": format_time(self._time),
        }
        self.loop = set_working(Loop(**defaults | fields))
        self.store = Store(
            self.root, self.loop.loop_id if not self.loop.preset.grading.runs_commands else ""
        )
        # Staleness goes by the real clock, and a fresh transcript keeps it away.
        self.transcript = self.project.write("transcript", "")
        self.session = events.Sender(
            "368f7f3b", "claude", None, str(self.transcript), "%3", "everyday"
        )
        self.lock = None
        self.save()

    def save(self, **changes):
        self.loop = self.loop.replace(**changes)
        # A run whose lock is free before its end is written would look as if it had died.
        with self.store.locked(writing=True):
            if self.loop.activity:
                if self.lock:
                    self.lock.release()
                self.lock = self.store.run_lock(self.loop)
                self.lock.acquire()
            self.store.write(self.loop, replaces="")
            if self.lock and not self.loop.activity:
                self.lock.release()
        if not self.loop.active:
            capsules.write_finished(self.store.capsules(self.loop), self.loop)
        return self

    def then(self, event):
        self._time += timedelta(seconds=30)
        self.loop, _ = step(self.loop, event, format_time(min(self._time, NOW)))
        return self.save()

    def stops(self, message="Done."):
        if self.loop.task:
            self.then(events.TurnBegan(self.session, self.loop.delivery.messages))
        return self.then(events.AgentStopped(self.session, message))

    def writes(self, name, text):
        path = self.store.capsules(self.loop) / self.loop.activity.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def checks(self, name, found, number=1):
        """Begin a check of the proof, after those that `found` holds."""
        done = tuple(check for check in list_checks(self.loop, found) if not check.is_pending)
        folder = name_folder(name, number)
        self.writes(f"{folder}/{capsules.LOG}", f"$ pytest -q\noutput of {folder}\n")
        return self.then(events.StepBegan(self.loop.activities, name, done))

    def finishes(self, *failing, found=None, **fields):
        output, run = pytest_output(failing), make_run(*failing, **fields)
        if found:
            run = judge_proof(self.loop, run, found)
            for folder in filter(None, (check.folder for check in run.proof.checks)):
                self.writes(f"{folder}/{capsules.LOG}", f"$ pytest -q\noutput of {folder}\n")
        log = self.writes(capsules.LOG, f"## Verifier result\n\n$ pytest -q\n{output}")
        capsules.write_result(log.parent, run)
        if self.loop.activity.kind == "baseline":
            return self.then(events.BaselineFinished(self.loop.activities, run))
        return self.then(events.RunFinished(self.loop.activities, run, run.tree))

    def baseline(self, *failing):
        return self.then(events.BaselineBegan()).finishes(*failing, tree="start")

    def attempt(self, summary, *failing, **fields):
        self.stops(summary).writes(capsules.DIFF, DIFF)
        defaults = {"changed": ("basket.py",), "added": 1, "removed": 1, "tokens": (48200, 3150)}
        tree = f"tree{self.loop.activities}"
        return self.finishes(
            *failing, summary=summary, tree=tree, model="everyday", **defaults | fields
        )


def running(root, **fields):
    scene = Scene(root, **fields).baseline(ROUNDS, EMPTY)
    scene.attempt("Guard the empty basket.", ROUNDS, SHIPPING, added=12, removed=3)
    return scene.attempt("Mend the shipping threshold, which the guard had moved.", ROUNDS)


def verifying(root):
    scene = running(root, minutes_ago=4).stops()
    scene.writes(capsules.LOG, "## Verifier result\n\n$ pytest -q\ncollected 6 items\n...")
    return scene


def paused(root):
    return running(root).then(events.Pause())


def redline(root, **fields):
    scene = running(root, **fields)
    for summary in ("Round each line.", "Use Decimal.", "Round twice."):
        scene.attempt(summary, ROUNDS)
    return scene.stops("The test looks right: 905 is what the price list says.")


def generating(root):
    scene = redline(root).then(events.Approve("strong"))
    scene.writes("brief.md", "# Redline brief\n\nA coding agent has spent its budget.\n")
    return scene


def passed(root):
    scene = generating(root)
    reply = RedlineReply("round() sends halves to the even cent. Round halves up.", "strong", 0.42)
    scene.then(events.RedlineAnswered(scene.loop.activities, reply))
    scene.then(events.DeliverMessages(scene.session, "wake"))
    scene.attempt("Round halves up.", found=gather_evidence())
    return scene.stops("The fix was applied and verified after 6 iterations.")


def proving(root):
    found = gather_evidence(original_tests=None, repeats=(), scan_doubts=None)
    return verifying(root).checks("original_tests", found)


def refused(root):
    found = gather_evidence(without_fix=make_run(EMPTY), original_tests=make_run(ROUNDS))
    return running(root).attempt("Expect 904.", found=found, changed=("test_basket.py",))


def unproven(root, **fields):
    found = gather_evidence(
        tests=("test_basket.py", "data/prices.json"),
        guessed=("data/prices.json",),
        original_tests=make_run(ROUNDS),
        scan_doubts=("basket.py:8 returns 905, which a test expects.",),
    )
    return running(root, **fields).attempt("Round halves up.", found=found).stops("It passes.")


def accepted(root):
    return unproven(root).then(events.Accept())


def unchecked(root):
    return running(root, wants_proof=False).attempt("Round halves up.").stops("It passes.")


def reproduced(root):
    scene = Scene(root).baseline().stops()
    scene.finishes(ROUNDS, reproduces=True, summary="Add a test for half a cent.", tree="test")
    folder = scene.store.capsules(scene.loop)
    (folder / "iter_0").rename(folder / capsules.REPRODUCED)
    return scene


def passes(root):
    """Returns the folders of projects with each kind of pass."""
    made = {"api": passed, "web": accepted, "docs": unchecked, "shop": unproven}
    return [make(root.with_name(name)).root for name, make in made.items()]


def exhausted(root):
    return redline(root).then(events.Decline())


def cancelled(root):
    return running(root).then(events.Cancel())


def stale(root):
    scene = running(root)
    scene.transcript.unlink()
    return scene.save(session=scene.loop.session.replace(pid=2**22 + 1))


def waiting(root):
    scene = running(root)
    return scene.then(events.AgentIdle(scene.session, "The agent asks for permission.", "asking"))


def untrusted(root):
    scene = Scene(root, verifier_command="./check.sh && make test")
    scene.store.private_state.unlink()
    scene.project.git("add", "-f", str(scene.store.public_state))
    return scene


def debugging(root):
    fields = {"regression_command": "make test", "max_iterations": 3, "title": "Totals are off"}
    scene = Scene(root, preset_name="debug", finding_id="debug-totals", **fields)
    scene.attempt("Round once.", ROUNDS, hypothesis="Each line is rounded by itself.")
    checked = {"step": "regression", "verifier_line": "6 passed in 4.10s"}
    return scene.attempt("Round up.", SHIPPING, hypothesis="Halves go to even.", **checked)


def investigating(root):
    fields = {"max_iterations": 10, "verifier_command": "", "title": "Why are totals off?"}
    scene = Scene(root, preset_name="investigate", finding_id="SHOP-41", **fields)
    citations = (
        Citation(
            text="basket.py:4", kind="file", verdict="valid", detail="return int(cents * share)"
        ),
        Citation(text="tax.py:90", kind="file", verdict="invalid", detail="the file has 12 lines"),
        Citation(text="SHOP-7", kind="ticket", verdict="unchecked", detail="no transcript"),
    )
    hypothesis = "int() drops the half cent."
    inquiry = CitationReport(hypothesis=hypothesis, citations=citations)
    found = {"outcome": "fail", "cause": "2 more citations are needed", "hypothesis": hypothesis}
    return scene.stops().finishes(citation_report=inquiry, **found)


def several(root):
    """Returns the projects' folders."""
    Scene(root, 600, loop_id="5eed0000", finding_id="F0").attempt("Escape the name.")
    redline(root)
    running(root.with_name("api"), finding_id="F3", title="Retry storm", minutes_ago=4)
    return [root.with_name(name) for name in ("api", "gone", "shop")]
