"""What a task asks of its loop."""

from wrought_tui.engine.start import Request
from wrought_tui.loop.presets import PRESETS
from wrought_tui.task.spec import TaskSpec


def build_request(spec: TaskSpec) -> Request:
    return Request(
        PRESETS[spec.preset],
        _name_subject(spec),
        spec.verifier,
        None if spec.derive_regression else spec.regression,
        max_iterations=spec.max_iterations,
        timeout=spec.timeout,
        proof=spec.proof,
        repeat=spec.repeat,
        test_globs=spec.tests,
        junit=spec.junit,
        ignore_known_failures=bool(spec.regression) and spec.baseline,
        verifier_derived=spec.verifier_derived,
        task=spec.name,
        baseline=spec.baseline,
        title=spec.issue.title if spec.issue else "",
    )


def _name_subject(spec: TaskSpec) -> str:
    """Messages give the subject as an order, so it holds none of an issue's words."""
    return f"issue {spec.issue.reference}" if spec.issue else spec.report or spec.prompt
