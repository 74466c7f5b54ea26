"""`prove` runs the verifier and the proof's checks on a working tree, with no loop."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.grading import FilesChanged, Job
from wrought_tui.engine.grading.command import needs_known_failures, retake_baseline
from wrought_tui.engine.grading.proof import Prover
from wrought_tui.engine.grading.steps import run_steps
from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.loop.events import Event
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.system import swap
from wrought_tui.system.locks import RunLock
from wrought_tui.system.masking import learn_secrets


def find_base(root: Path, ref: str | None) -> str:
    """Return the commit at which this branch left `ref`, or else the default branch."""
    if not queries.resolve_commit(root, "HEAD"):
        raise UserError(f"{root} is in no git repository with a commit, so there is no base.")
    if ref and not queries.resolve_commit(root, ref):
        raise UserError(f"Git knows no commit {ref}. In CI, fetch it: `git fetch origin BRANCH`.")
    for name in [ref] if ref else queries.DEFAULT_BRANCHES:
        if base := queries.find_merge_base(root, name):
            return base
    return queries.resolve_commit(root, ref or "HEAD")


def prove(root: Path, settings: Loop, on_event: Callable[[Event], object]) -> Run:
    """`settings` is a loop that is never stored. Its `start_commit` is the base."""
    learn_secrets(root, settings.commands)
    with tempfile.TemporaryDirectory(prefix="wrought-prove-") as scratch, swap.lock_files(root, 0):
        folder, lock = Path(scratch), RunLock(Path(scratch, "run.lock"))
        loop = settings.replace(start_tree=queries.find_tree(root, settings.start_commit))
        job, files = Job(root, loop, lock, folder, on_event), LoopCheckpoints(root, loop)
        lock.acquire()
        try:
            run = _verify(job, files, may_retry=True)
            if needs_known_failures(loop, run):
                job = retake_baseline(job, files, files.take_snapshot(), folder / "baseline")
                # On the base the verifier may pass, and a loop's rules would then ask for a test.
                loop = job.loop.replace(baseline=None, required_tests={})
                job = job._replace(loop=loop, unexplained=run)
                run = _verify(job, files, may_retry=True)
        except FilesChanged as change:
            files.warnings.append(change.describe())
            run = _verify(job, files, may_retry=False)
        finally:
            lock.release()
    warnings = (*job.loop.warnings, *run.warnings, *files.warnings)
    return run.replace(warnings=tuple(dict.fromkeys(warnings)))


def _verify(job: Job, files: LoopCheckpoints, *, may_retry: bool) -> Run:
    folder, began = Path(tempfile.mkdtemp(dir=job.capsules)), time.time_ns()
    run = run_steps(job, folder, "")
    if not run.passed:
        return run
    tree = files.take_snapshot()
    files.warnings += files.describe_strays()
    prover = Prover(job, files, folder, run, may_retry=may_retry)
    return prover.prove(job.loop.start_tree, tree, began)[0]
