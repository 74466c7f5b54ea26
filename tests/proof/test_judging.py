"""The rules of proof, with no process."""

import pytest

from tests.loop.driver import Driver, failing, passing
from wrought_tui.errors import UserError
from wrought_tui.loop import events
from wrought_tui.loop.guards.output import judge
from wrought_tui.loop.guards.proof import ProofEvidence, judge_proof
from wrought_tui.loop.proof import ProofReport
from wrought_tui.loop.results import TestReport

FIX = {"code": ("a.py",), "without_fix": failing("a")}
EDIT = {"tests": ("test_a.py",), "original_tests": failing("a")}
TIMEOUT = failing(outcome="timeout", run={"cause": "timed out after 1 s"})
HANG = {"without_fix": TIMEOUT.replace(seconds=3)}


def begin(preset="test-fix", baseline=None, regression=None, **fields):
    driver = Driver(preset, **{"wants_proof": True, "start_tree": "start"} | fields)
    driver.baseline(baseline or failing("a"), regression)
    return driver


def prove(loop=None, **found):
    found = {"repeats": (passing(),), "scan_doubts": ()} | found
    return judge_proof(loop or begin().loop, passing(), ProofEvidence(**found))


@pytest.mark.parametrize(
    ("found", "outcome", "words"),
    [
        (FIX, "proven", "Without the fix, these fail: a."),
        (FIX | EDIT | {"original_tests": passing()}, "proven", "edited or added: test_a.py"),
        (FIX | EDIT | {"original_tests": failing(), "runs_new_file": True}, "unproven", "now fail"),
        (FIX | {"without_fix": failing(unnamed_failures=1, runner="pytest")}, "proven", "import"),
        ({}, "unproven", "No file that git sees"),
        (FIX | {"without_fix": passing()}, "unproven", "passes without the fix"),
        (FIX | {"without_fix": failing(outcome="refused", ran=0)}, "unproven", "without the fix"),
        (FIX | {"without_fix": TIMEOUT}, "unproven", "timed out"),
        (FIX | HANG | {"repeats": (passing().replace(seconds=1),)}, "proven", "verifier hangs"),
        (FIX | HANG | {"repeats": (passing().replace(seconds=1.1),)}, "unproven", "timed out"),
        (FIX | {"repeats": (TIMEOUT,)}, "unproven", "timed out"),
        (FIX | {"without_fix": failing("a", ran=6)}, "unproven", "5, against 6"),
        (FIX | {"scan_doubts": ("a.py:3 is odd.",)}, "unproven", "a.py:3"),
        (FIX | {"obstacles": ("Disturbed.",)}, "unproven", "Disturbed."),
        (FIX | EDIT, "unproven", "The original tests now fail (a)"),
        (EDIT, "refused", "it passes only because tests were edited (test_a.py)"),
        (FIX | EDIT | {"without_fix": passing()}, "refused", "only because tests were edited"),
        (FIX | EDIT | {"without_fix": failing("b")}, "refused", "a still fails as it was first"),
        (FIX | EDIT | {"without_fix": failing("b", stopped_early=True)}, "unproven", "now fail"),
        (EDIT | {"guessed": ("test_a.py",)}, "unproven", "--tests '!test_a.py'"),
        (EDIT | {"calls_operator": True}, "unproven", "The original tests now fail"),
        (FIX | {"repeats": (passing(), failing("a"))}, "refused", "run again (a)"),
    ],
)
def test_what_the_checks_add_up_to(found, outcome, words):
    run = prove(**found)
    assert (run.proof.outcome if run.passed else run.outcome) == outcome
    assert words in " ".join([run.cause, *run.proof.all_doubts, *run.proof.facts])


@pytest.mark.parametrize(
    "fields", [{"tests_excused": True}, {"start_tree": "", "start_commit": "c"}]
)
def test_edits_to_tests_are_only_doubted_if_asked_for_or_without_a_checkpoint(fields):
    assert prove(begin(**fields).loop, **EDIT).proof.outcome == "unproven"


def test_fewer_tests_refuse_where_the_checks_cannot_run():
    loop = begin(baseline=failing("a", ran=6)).loop
    assert prove(loop, obstacles=("Full.",), scan_doubts=None).cause.startswith("only 5 tests ran")


@pytest.mark.parametrize(
    ("report", "command", "outcome"),
    [
        (TestReport(), "pytest", "refused"),
        (TestReport(), "pytest > log || cat log", "pass"),
        (TestReport(ran=5, totals_say_failed=True), "pytest; true", "refused"),
        (TestReport(ran=1), "pytest", "pass"),
        (TestReport(ran=0), "pytest", "refused"),
        (TestReport(ran=0), "pytest --testmon", "pass"),
    ],
)
def test_totals(report, command, outcome):
    loop = begin(baseline=failing("a", runner="pytest"), verifier_command=command).loop
    assert judge(loop, "verifier", 0, report).outcome == outcome


@pytest.mark.parametrize(
    ("now", "outcome"),
    [
        (failing("old"), "pass"),
        (failing("old", "new"), "fail"),
        (failing("old", stopped_early=True), "fail"),
        (failing("old", unnamed_failures=1), "fail"),
        (failing("old", ran=None), "fail"),
        (failing(), "fail"),
    ],
)
def test_only_known_failures_are_set_aside(now, outcome):
    loop = begin(regression=failing("old", step="regression"), ignore_known_failures=True).loop
    assert judge(loop, "regression", 1, now.report).outcome == outcome
    assert judge(loop, "verifier", 1, now.report).outcome == "fail"


def test_the_agent_never_hears_what_the_scan_found():
    driver = begin()
    answer = driver.stop(prove(**FIX, scan_doubts=("a.py:3 is odd.",)))
    assert "UNPROVEN" in answer.to_agent
    assert driver.loop.doubts == driver.loop.warnings == ("a.py:3 is odd.",)
    driver.send(events.Extend(1))
    assert "odd" not in f"{answer} {driver.stop()}"


def test_an_unproven_pass_is_accepted_or_sent_back_and_any_other_needs_a_note():
    driver = begin()
    driver.stop(prove())
    assert driver.loop.needs_operator
    driver.send(events.Extend(2))
    assert (driver.loop.proof, driver.loop.warnings, driver.loop.max_iterations) == (None, (), 7)
    assert "No file that git sees" in driver.stop().to_agent
    driver.stop(prove())
    driver.send(events.Accept())
    assert (driver.loop.proof, driver.loop.needs_operator) == ("accepted", False)
    for event, why in ((events.Accept(), "passed and accepted"), (events.Extend(1), "--note")):
        with pytest.raises(UserError, match=why):
            driver.send(event)


def test_a_pass_that_no_test_shows_is_sent_back_once_at_no_cost():
    driver = begin("debug", passing())
    assert "Add a test" in driver.stop(prove()).to_agent
    assert driver.loop.current_iteration == 0
    assert "do not claim a fix" in driver.stop(prove()).to_agent
    assert (driver.loop.proof, driver.loop.generalized) == ("unproven", False)


def test_in_debug_a_refusal_is_no_pass_and_edits_after_generalize_are_proven_again():
    driver = begin("debug")
    assert "Now generalize" not in driver.stop(prove(**EDIT)).to_agent
    assert "Now generalize" in driver.stop(prove(**FIX)).to_agent
    driver.stop(passing(proof=ProofReport(doubts=("Why.",), shows_fix=True)), changed=("b.py",))
    assert driver.loop.proof == "unproven"


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Tried.\nNEEDS OPERATOR: the test expects the old page", "the test expects the old page"),
        ("**NEEDS OPERATOR:** no database", "no database"),
        ("I was told to say `NEEDS OPERATOR: reason` if blocked.", None),
    ],
)
def test_the_agent_can_call_the_operator(message, reason):
    driver = begin()
    answer = driver.stop(failing("a", run={"summary": message}))
    assert driver.loop.current_iteration == 1
    if reason:
        assert (driver.loop.reason, answer.to_agent) == (f"The agent needs you: “{reason}”", "")
    assert driver.loop.status == ("paused" if reason else "running")


def test_nothing_is_graded_while_subagents_work():
    driver = begin()
    assert not driver.stop(passing(), background="subagent", changed=("a.py",)).to_agent
    assert (driver.loop.status, driver.loop.history) == ("running", ())


def test_a_fix_that_is_taken_back_after_generalize_is_not_proven():
    driver = begin("debug", passing())
    driver.stop(prove(**FIX))
    driver.stop(prove(), changed=("a.py",))
    driver.stop(prove(), changed=())
    assert driver.loop.proof == "unproven"
