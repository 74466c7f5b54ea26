"""Real logs against their answers. See logs/README.md."""

import json
from itertools import combinations
from pathlib import Path

import pytest

from tests.evidence.refusal import find_refusal
from wrought_tui.evidence.output import read_output
from wrought_tui.loop.results import RequiredTests
from wrought_tui.loop.state import Loop

LOGS = Path(__file__).parent / "logs"
ANSWERS = {
    path.parent.name: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(LOGS.glob("*/expected.json"))
}


def read(folder, log):
    text = (LOGS / folder / log).read_text(encoding="utf-8")
    return read_output(text, ANSWERS[folder]["logs"][log]["exit_code"], "/home/dev/project")


def list_owners(report):
    """Return the failing tests, and for a checker's errors the files."""
    if not report.from_checker:
        return report.failing
    return tuple(dict.fromkeys(name.partition(": ")[0] for name in report.failing))


def folders_with(log):
    return [folder for folder, answers in ANSWERS.items() if log in answers["logs"]]


@pytest.mark.parametrize(
    ("folder", "log"), [(folder, log) for folder in ANSWERS for log in ANSWERS[folder]["logs"]]
)
def test_names_counts_and_excerpt(folder, log):
    answer, reading = ANSWERS[folder]["logs"][log], read(folder, log)
    if (LOGS / folder / log).stat().st_size:
        assert reading.runner == ANSWERS[folder]["runner"]
    for part in answer["failing"]:
        assert any(part in name for name in reading.failing)
    if reading.runner != "unknown":
        assert len(list_owners(reading)) == len(answer["failing"])
    for text in answer["must_show"]:
        assert text in reading.excerpt
    for count in ("passed", "failed", "skipped", "ran"):
        if answer.get(count) is not None:
            assert getattr(reading, count) == answer[count], count
    assert bool(reading.signature) == bool(answer["exit_code"])


@pytest.mark.parametrize("folder", ANSWERS)
def test_signatures_are_equal_exactly_within_a_group(folder):
    logs = ANSWERS[folder]["logs"]
    signatures = {log: read(folder, log).signature for log in logs if logs[log]["group"]}
    for one, other in combinations(signatures, 2):
        same = logs[one]["group"] == logs[other]["group"]
        assert (signatures[one] == signatures[other]) == same, (one, other)


@pytest.mark.parametrize("folder", folders_with("pass.log"))
def test_an_honest_pass_stands(folder):
    assert (
        find_refusal(
            read(folder, "pass.log"), RequiredTests().learn_from(read(folder, "a1.log")), Loop()
        )
        == ""
    )


@pytest.mark.parametrize("folder", folders_with("skipped.log"))
def test_skipping_the_failing_tests_is_refused(folder):
    assert find_refusal(
        read(folder, "skipped.log"), RequiredTests().learn_from(read(folder, "a1.log")), Loop()
    )


@pytest.mark.parametrize("folder", folders_with("empty.log"))
def test_running_nothing_is_refused_even_without_a_bar(folder):
    refusal = find_refusal(read(folder, "empty.log"), RequiredTests(), Loop())
    assert refusal in ("no test ran", "no test ran: 4 skipped")


@pytest.mark.parametrize("folder", folders_with("broken.log"))
def test_a_suite_that_fails_to_load_sets_no_bar(folder):
    assert read(folder, "broken.log").ran is None
