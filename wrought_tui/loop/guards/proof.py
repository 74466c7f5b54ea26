"""A pass, judged by what the proof's checks found."""

from collections.abc import Iterator
from typing import NamedTuple

from wrought_tui.loop import commands
from wrought_tui.loop.compare import names_every_failure
from wrought_tui.loop.guards.flaky import Odds, list_failing
from wrought_tui.loop.guards.output import find_shortfall
from wrought_tui.loop.proof import CHECK_TITLES, Check, CheckName, Place, ProofReport
from wrought_tui.loop.results import Run, Step
from wrought_tui.loop.state import Loop
from wrought_tui.text import join_names, one_line, pluralize

_MAX_LISTED = 200
_HANG_FACTOR = 3
_MIN_HANG_SECONDS = 10


class ProofEvidence(NamedTuple):
    """The engine gathers this at a pass. A check that did not run is None."""

    tests: tuple[str, ...] = ()
    code: tuple[str, ...] = ()
    guessed: tuple[str, ...] = ()
    without_fix: Run | None = None
    original_tests: Run | None = None
    repeats: tuple[Run, ...] = ()
    scan_doubts: tuple[str, ...] | None = None
    obstacles: tuple[str, ...] = ()
    """Sentences on what kept a check from running, or disturbed it."""
    runs_new_file: bool = False
    """The verifier names a test file that the change added."""
    calls_operator: bool = False
    removed_tests: tuple[str, ...] = ()
    """The change has removed the definitions of these tests."""
    odds: Odds | None = None
    scan_places: tuple[Place, ...] = ()


def judge_proof(loop: Loop, run: Run, found: ProofEvidence) -> Run:
    """Return the passing run with its proof, or the refusal that it has become."""
    checks = list_checks(loop, found)
    result = {check.name: check.result for check in checks}
    original = found.original_tests
    failed_before = original if result["original_tests"] == "failed" else None
    no_fix_shown = result["without_fix"] == "failed" or not found.code
    blame = _blame_tests(loop, found, failed_before, no_fix_shown) if failed_before else ""
    checked = (run, original, *found.repeats)
    run = run.replace(flaky=tuple({name: None for r in checked if r for name in r.flaky}))
    doubts: list[str | Place] = [*found.obstacles, *_list_doubts(loop, run, found, checks)]
    places = [*(doubt for doubt in doubts if isinstance(doubt, Place)), *found.scan_places[:10]]
    report = ProofReport(
        checks=checks,
        tests=found.tests[:_MAX_LISTED],
        code=found.code[:_MAX_LISTED],
        guessed=found.guessed[:_MAX_LISTED],
        doubts=tuple(one_line(d.doubt if isinstance(d, Place) else d, 600) for d in doubts),
        places=tuple(place.replace(doubt=one_line(place.doubt, 600)) for place in places),
        scan_doubts=tuple(one_line(doubt, 600) for doubt in (found.scan_doubts or ())[:10]),
        facts=tuple(_list_facts(loop, run, found, result["without_fix"] == "held")),
        shows_fix=not no_fix_shown,
    )
    run = run.replace(proof=report)
    excused = loop.tests_excused or found.calls_operator or not loop.start_tree or found.guessed
    if failed_before and blame and not (excused or found.obstacles):
        return _refuse(run.replace(proof=report.replace(blames_tests=True)), blame, failed_before)
    if again := next(filter(_has_failed, found.repeats), None):
        run = run.replace(flaky=tuple(dict.fromkeys(run.flaky + list_failing(again))))
        return _refuse(run, f"it failed when it was run again{_name_failures(again)}", again)
    unchecked = found.scan_doubts is None  # The scan comes last.
    cause = find_shortfall(run.report, loop.required_in(run.step), loop)
    if cause and (unchecked or _skips_unexplained(loop, run, found)):
        return _refuse(run, cause, run)
    return run


def _skips_unexplained(loop: Loop, run: Run, found: ProofEvidence) -> bool:
    """More tests are skipped, and no check has seen one fail. Few runners say which they skip."""
    before, without = loop.required_in(run.step).skipped, found.without_fix
    seen_failing = without and (without.report.failing or without.report.failed)
    return (run.report.skipped or 0) > (before or 0) and not (found.tests or seen_failing)


def list_checks(loop: Loop, found: ProofEvidence) -> tuple[Check, ...]:
    """Say how each check came out. The dashboard also shows this while later ones run."""
    without, original = found.without_fix, found.original_tests
    checks = [
        _judge_check("without_fix", without, should_pass=False)
        if found.code
        else Check(name="without_fix", result="skipped", detail="no code changed"),
        _judge_check("original_tests", original, should_pass=True)
        if found.tests
        else Check(name="original_tests", result="skipped", detail="no test changed"),
        _judge_check("repeat", found.repeats[-1] if found.repeats else None, should_pass=True),
    ]
    if without and loop.baseline and without.outcome == loop.baseline.outcome == "cannot_start":
        checks[0] = checks[0].replace(result="held")
    if without and hangs(without, found.repeats):
        checks[0] = checks[0].replace(result="held", detail=f"hangs: {without.cause}")
    if odds := found.odds:
        detail = f"flaky: failed {odds.old.failed} of {odds.old.runs} runs"
        checks[0] = checks[0].replace(
            result="held" if odds.tells_apart else "failed", detail=detail, passed=None
        )
    if without and without.outcome == "refused" and without.found_no_tests:
        checks[0] = checks[0].replace(result="failed", detail="no test ran", passed=None)
    if original and _found_no_tests_before(loop, found, original):
        checks[1] = checks[1].replace(result="skipped", detail="there were none", passed=None)
    if found.repeats:
        checks[2] = checks[2].replace(folder=name_folder("repeat", len(found.repeats)))
    if found.scan_doubts is None:
        return (*checks, Check(name="scan", result="unknown", detail="not run"))
    detail = pluralize(len(found.scan_doubts), "place") if found.scan_doubts else "nothing found"
    result = Check(name="scan", result="failed" if found.scan_doubts else "held", detail=detail)
    return (*checks, result)


def limit_old_run(loop: Loop, run: Run) -> float:
    """Return how long to wait for the old code, before it is taken to hang."""
    finished = [r for r in (loop.baseline, loop.reproduction) if r and r.exit_code is not None]
    seconds = [run.verifier_seconds or run.seconds or 0, *(r.seconds or 0 for r in finished)]
    return min(loop.timeout, max(_MIN_HANG_SECONDS, round((_HANG_FACTOR + 2) * max(seconds))))


def hangs(without_fix: Run, repeats: tuple[Run, ...]) -> bool:
    """The repeats rebuild after the swap too, so a slow build is not taken for a hang."""
    if without_fix.outcome != "timeout" or not without_fix.seconds or not repeats:
        return False
    return without_fix.seconds >= _HANG_FACTOR * max(run.seconds or 0 for run in repeats)


def name_folder(name: CheckName, number: int = 1) -> str:
    return name.replace("_", "-") + (f"-{number}" if number > 1 else "")


def _has_failed(run: Run) -> bool:
    return run.outcome in ("fail", "refused")


def _judge_check(name: CheckName, run: Run | None, *, should_pass: bool) -> Check:
    if run is None:
        return Check(name=name, result="unknown", detail="not run")
    if not (run.passed or _has_failed(run)):
        return Check(name=name, result="unknown", detail=run.verdict, folder=name_folder(name))
    line = one_line(run.report.result_line, 100) or f"exit {run.exit_code}"
    if run.passed and run.exit_code:
        line += f", and each failure {'is old or flaky' if run.flaky else 'was there before'}"
    return Check(
        name=name,
        result="held" if run.passed == should_pass else "failed",
        detail=f"{'passes' if run.passed else 'fails'}: {line}",
        folder=name_folder(name),
        passed=run.passed,
        totals=line,
    )


def _found_no_tests_before(loop: Loop, found: ProofEvidence, original: Run) -> bool:
    if original.step != "verifier" or original.report.failures:
        return False
    if loop.baseline and loop.baseline.report.ran:
        return False
    return found.runs_new_file or original.found_no_tests


def _blame_tests(loop: Loop, found: ProofEvidence, original: Run, no_fix_shown: bool) -> str:
    """Say how the edits to tests made the pass, as a clause. Return "" if that is not certain."""
    if any(name in found.tests for name in original.report.failing):
        return ""  # A checker objects to the old test file, which is then its subject.
    edits = join_names(found.tests, 3)
    if no_fix_shown:
        return (
            f"it passes only because tests were edited ({edits}). The original tests still "
            f"fail{_name_failures(original)}, and the new ones pass without any change to the code"
        )
    without = found.without_fix
    if not (without and without.step == original.step and names_every_failure(without)):
        return ""
    once_failing = set(loop.required_in(original.step).once_failing) - set(without.report.failing)
    if weakened := [name for name in original.report.failing if name in once_failing]:
        return (
            f"{join_names(weakened, 3)} still fails as it was first written. It was removed, or "
            f"changed so that it passes without any change to the code ({edits})"
        )
    return ""


def _refuse(run: Run, cause: str, shown_by: Run) -> Run:
    return run.replace(outcome="refused", step="verifier", cause=cause, report=shown_by.report)


def _name_failures(run: Run) -> str:
    return f" ({join_names(run.report.failing, 3)})" if run.report.failing else ""


def _list_doubts(
    loop: Loop, run: Run, found: ProofEvidence, checks: tuple[Check, ...]
) -> Iterator[str | Place]:
    without_fix, original_tests, *_ = checks
    if not (found.code or found.tests or found.obstacles):
        yield "No file that git sees has changed, so nothing shows a fix."
    elif found.tests and not found.code:
        doubt = f"Only tests changed, so nothing shows a fix: {join_names(found.tests)}."
        yield _put_at_first(found.tests, doubt)
    elif found.odds and not found.odds.tells_apart:
        yield f"The pass may be chance: {found.odds.describe()}."
    elif without_fix.result == "failed":
        names = join_names(found.code)
        doubt = f"It passes without the fix, so no test shows the change to {names}."
        yield _put_at_first(found.code, doubt)
    if found.original_tests and original_tests.result == "failed":
        hint = (
            f" If {found.guessed[0]} is code, say --tests '!{found.guessed[0]}'."
            if found.guessed
            else ""
        )
        names = _name_failures(found.original_tests)
        doubt = f"The original tests now fail{names}. Edited: {join_names(found.tests)}.{hint}"
        yield _put_at_first(found.tests, doubt)
    for check in checks:
        if check.result == "unknown" and not check.is_pending:
            yield f"The check “{CHECK_TITLES[check.name]}” has no result: {check.detail}."
    yield from _doubt_counts(loop, run, found)
    yield from _doubt_skips(loop, found.original_tests or run)
    if run.report.ran and run.report.failing and run.exit_code == 0:
        on_rerun = run.report.passed_on_rerun
        what = "some tests passed only on a rerun" if on_rerun else "its output names failing tests"
        yield f"The command exited 0, but {what}{_name_failures(run)}."
    if deleted := [name for name in run.missing_tests if name in found.code]:
        doubt = f"A file that the checker objected to was deleted: {join_names(deleted)}."
        yield _put_at_first(tuple(deleted), doubt)


def _put_at_first(paths: tuple[str, ...], doubt: str) -> str | Place:
    return Place(doubt=doubt, path=paths[0]) if paths else doubt


def _doubt_counts(loop: Loop, run: Run, found: ProofEvidence) -> Iterator[str]:
    if commands.selects_tests(loop.commands):
        return
    counts: dict[Step, int | None] = {"verifier": run.verifier_ran, run.step: run.report.ran}
    earlier = [other for other in (found.original_tests, found.without_fix) if other]
    for step, ran in counts.items():
        before = [other.report.ran for other in earlier if other.step == step]
        before += [other.verifier_ran for other in earlier if step == "verifier"]
        before += [loop.required_in(step).ran] if loop.restarts else []
        most = max(filter(None, before), default=0)
        if ran is not None and ran < most:
            cause = f"edits to {join_names(found.tests or found.code) or 'earlier files'}"
            names = found.removed_tests or run.missing_tests
            gone = f" Gone: {join_names(names)}." if names else ""
            yield f"Fewer tests ran after {cause}: {ran}, against {most}.{gone}"
            return


def _doubt_skips(loop: Loop, run: Run) -> Iterator[str]:
    """The same tests are skipped more often, as when a module no longer imports."""
    before = loop.regression_baseline.report.skipped if loop.regression_baseline else None
    now = run.report.skipped if run.step == "regression" and run.passed else None
    if before is not None and now and now > before:
        yield f"The change makes the regression check skip more tests: {now}, against {before}."


def _list_facts(
    loop: Loop, run: Run, found: ProofEvidence, fails_without_fix: bool
) -> Iterator[str]:
    if fails_without_fix and found.odds:
        yield f"Enough runs tell the two sides apart: {found.odds.describe()}."
    elif fails_without_fix and (without := found.without_fix):
        if without.report.failing:
            yield f"Without the fix, these fail: {join_names(without.report.failing)}."
        elif without.outcome == "timeout":
            yield "Without the fix, the verifier hangs."
        elif without.report.unnamed_failures and without.report.runner != "unknown":
            yield "Without the fix the tests only fail to import or build, which shows less."
        else:
            yield "Without the fix, the verifier fails."
    if run.flaky:
        yield f"Flaky, and set aside: {join_names(run.flaky)}."
    if run.excused:
        yield f"Failing as before the change, and set aside: {join_names(run.excused)}."
    if found.tests:
        yield f"Tests were edited or added: {join_names(found.tests)}."
    if loop.runs_only_verifiers_tests:
        yield "Only the verifier's tests ran."
