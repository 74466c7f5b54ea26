"""A pass, judged by tests whose writer never saw the fix."""

from wrought_tui.loop.proof import Check, SecondTests
from wrought_tui.loop.results import Run, TestReport, TestResult
from wrought_tui.loop.state import Loop
from wrought_tui.text import pluralize


def may_show_one(loop: Loop, run: Run) -> bool:
    """The agent needs an iteration to answer it."""
    has_budget = loop.current_iteration + 1 < loop.max_iterations
    return has_budget and not (run.call_for_operator or loop.by_hand)


def add_second_tests(run: Run, found: SecondTests, why_none: str = "") -> Run:
    """A failure is only a doubt, since such a test can be wrong."""
    proof = run.proof
    assert proof
    sentence = describe_second_tests(found, why_none)
    result = "failed" if found.failed else "held" if found.passed else "skipped"
    check = Check.model_validate({"name": "second_tests", "result": result, "detail": sentence})
    sentences = (f"{sentence[0].upper()}{sentence[1:]}.",)
    return run.replace(
        proof=proof.replace(
            checks=(*proof.checks, check),
            second_tests=found,
            doubts=proof.doubts + sentences * bool(found.failed),
            facts=proof.facts + sentences * (not found.failed),
        )
    )


def refuse_for(run: Run, failure: TestResult, source: str) -> Run:
    assert run.proof
    found = run.proof.second_tests or SecondTests()
    excerpt = "\n\n".join(filter(None, (source, failure.reason)))
    return run.replace(
        outcome="refused",
        step="verifier",
        cause=f"a second test fails ({failure.name})",
        report=TestReport(failures=(failure,), excerpt=excerpt),
        proof=run.proof.replace(second_tests=found.replace(is_shown=True)),
    )


def describe_second_tests(found: SecondTests, why_none: str = "") -> str:
    aside = f"{found.set_aside} set aside" if found.set_aside else ""
    if not found.ran:
        cause = why_none or aside
        return f"no second tests{cause and f': {cause}'}"
    if found.failed:
        verb = "fails" if found.failed == 1 else "fail"
        text = f"{found.failed} of {pluralize(found.ran, 'second test')} {verb}"
    else:
        verb = "passes" if found.passed == 1 else "pass"
        text = f"{pluralize(found.passed, 'second test')} {verb}"
        text += f", and {found.failed_before} failed before"
    return f"{text} ({aside})" if aside else text
