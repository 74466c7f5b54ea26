"""`--junit`, on files that real runners wrote and in loops with the real pytest.

In each runner's fixtures `total` fails, is skipped or passes. `other` passes, `later` is skipped.
"""

import pytest

from tests.support import FIXTURES
from wrought_tui.engine.grading import junit_files
from wrought_tui.errors import UserError
from wrought_tui.evidence.output import read_output
from wrought_tui.evidence.output.junit import read_junit
from wrought_tui.system.masking import mask_output

TOTAL = {
    "pytest": "test_shop.TestCart::test_total",
    "vitest": "shop.test.js::cart > sums > total",
    "bun": "shop.test.js > cart > sums > total",
    "node": "total",
    "gotestsum": "shop::TestTotal",
    "nextest": "shop::cart::total",
    "surefire": "CartTest::total",
}
PASSING = '<testsuite><testcase classname="a" name="b"/></testsuite>'
PYTEST = "pytest -q --junitxml=junit.xml"
TESTS = "import pytest, shop\n{}\ndef test_total(): assert shop.TOTAL == 90\ndef test_a(): pass\n"


def load(runner, case):
    paths = sorted((FIXTURES / "junit" / runner).glob(f"{case}*.xml"))
    assert paths
    return [path.read_text() for path in paths]


def read(texts, exit_code, output=""):
    files = [("junit.xml", text if isinstance(text, bytes) else text.encode()) for text in texts]
    return read_junit(files, read_output(output, exit_code), exit_code, mask_output)


@pytest.mark.parametrize("runner", TOTAL)
def test_a_failure_has_its_name_and_its_values(runner):
    report = read(load(runner, "fail"), 1)
    assert report.failing == (TOTAL[runner],)
    assert (report.failed, report.passed, report.ran) == (1, 1, 2)
    for text in (report.failures[0].reason, report.excerpt):
        assert "100" in text
        assert "90" in text


@pytest.mark.parametrize("runner", TOTAL)
def test_another_wrong_value_is_another_failure(runner):
    texts = load(runner, "fail")
    changed = [text.replace("100", "95") for text in texts]
    assert read(texts, 1).signature != read(changed, 1).signature


def test_a_thread_id_or_a_line_number_is_the_same_failure():
    [text] = load("nextest", "fail")
    moved = text.replace("(9899)", "(12)").replace("cart.rs:2:", "cart.rs:7:")
    assert moved != text
    assert read([text], 100).signature == read([moved], 100).signature


@pytest.mark.parametrize("runner", TOTAL)
def test_a_skipped_test_is_not_passed(runner):
    report = read(load(runner, "skip"), 0)
    assert (report.ran, report.lists_every_test) == (1, True)
    assert TOTAL[runner] not in report.passed_names
    # nextest leaves an ignored test out of its file.
    assert (TOTAL[runner] in report.skipped_names) == (runner != "nextest")


@pytest.mark.parametrize("runner", TOTAL)
def test_a_fixed_test_passes_under_the_same_name(runner):
    report = read(load(runner, "pass"), 0)
    assert TOTAL[runner] in report.passed_names
    assert (report.failures, report.ran, report.totals_say_failed) == ((), 2, False)


@pytest.mark.parametrize(
    ("runner", "name", "output"),
    [
        ("nextest", "shop::cart::total", ""),
        ("surefire", "CartTest::total", ""),
        ("pytest", "test_shop::test_total", ".R.  [100%]\n2 passed, 1 rerun in 0.07s"),
    ],
)
def test_a_pass_on_a_rerun_is_named(runner, name, output):
    report = read(load(runner, "flaky"), 0, output)
    assert report.failing == (name,)
    assert report.ran == 2
    assert report.result_line.endswith("1 passed only on a rerun")
    assert report.passed_on_rerun == 1


def test_pytests_failed_reruns_are_one_failure():
    report = read(load("pytest", "reruns-fail"), 1, "1 failed, 1 passed, 2 rerun in 0.08s")
    assert report.failing == ("test_shop::test_total",)
    assert (report.passed_names, report.ran) == (("test_shop::test_other",), 2)


@pytest.mark.parametrize("runner", ["vitest", "gotestsum"])
def test_code_that_does_not_load_is_no_tests_failure(runner):
    report = read(load(runner, "broken"), 1)
    assert (report.failing, report.unnamed_failures, report.ran) == ((), 1, None)


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ('<testsuite><testcase name="a"><failure/></testcase></testsuite>', ""),
        ('<testsuite><error message="setup"/><testcase name="a"/></testsuite>', ""),
        (PASSING, "1 failed, 1 passed in 0.02s"),
    ],
)
def test_exit_0_does_not_hide_a_failure(text, output):
    assert read([text], 0, output).totals_say_failed


def test_a_failing_run_may_have_left_tests_out():
    assert not read(load("nextest", "fail"), 100).lists_every_test


ENTITY = '<!DOCTYPE testsuite [<!ENTITY a "b">]><testsuite><testcase name="&a;"/></testsuite>'


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"", "cut off"),
        (PASSING[:-5], "cut off"),
        ('<?xml version="1.0" encoding="none"?><testsuite/>', "damaged"),
        ("<testsuite>" * 5000 + "</testsuite>" * 5000, "damaged"),
        ("<coverage/>", "not JUnit XML"),
        (ENTITY, "declares entities"),
        (ENTITY.encode("utf-16"), "declares entities"),
        (ENTITY.replace('"b"', 'SYSTEM "b.txt"'), "declares entities"),
        (ENTITY.replace("[", "[%unknown;"), "damaged"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_is_not_read(data, fault):
    with pytest.raises(UserError, match=fault):
        read([PASSING, data], 0)


def test_a_test_may_print_an_entity():
    printed = f"<system-out><![CDATA[{ENTITY}]]></system-out></testsuite>"
    assert read([PASSING.replace("</testsuite>", printed)], 0).passed == 1


def test_only_fresh_files_are_read(tmp_path):
    (tmp_path / "old.xml").write_text(load("surefire", "fail")[0])
    files = junit_files.JunitFiles(tmp_path, "*.xml")
    (tmp_path / "new.xml").write_text(PASSING)
    report = files.read_results(read_output("", 0), 0, required=True)
    assert (report.passed_names, report.failures) == (("a::b",), ())


def test_a_file_over_the_limit_is_a_fault(tmp_path):
    files = junit_files.JunitFiles(tmp_path, "junit.xml")
    with (tmp_path / "junit.xml").open("wb") as file:
        file.truncate(junit_files.MAX_JUNIT_BYTES + 1)
    assert "over 100 MB" in files.read_results(read_output("", 0), 0, required=True).junit_fault


def start(project, verifier=PYTEST, glob="junit.xml"):
    project.write("shop.py", "TOTAL = 100\n")
    project.write("test_shop.py", TESTS.format(""))
    project.commit()
    project.start(verifier, "--junit", glob, baseline=True)


def test_a_skip_is_refused_and_a_fix_is_proven(project):
    start(project)
    assert "Still failing: test_shop::test_total" in project.stop()["reason"]
    project.write("test_shop.py", TESTS.format("@pytest.mark.xfail"))
    assert "now skipped or expected to fail: test_shop::test_total" in project.stop()["reason"]
    project.write("test_shop.py", TESTS.format(""))
    project.write("shop.py", "TOTAL = 90\n")
    project.stop()
    assert project.status()["proof"] == "proven"
    assert project.state["verifier_command"] == PYTEST
    assert 'failures="0"' in (project.root / "junit.xml").read_text()


@pytest.mark.parametrize(
    ("script", "fault"),
    [
        ("true", "those there are stale"),
        ("rm junit.xml", "wrote no JUnit file that matches junit.xml"),
        (f"{PYTEST}; head -c 200 junit.xml >../cut; cp ../cut junit.xml", "cut off"),
    ],
)
def test_exit_0_without_a_whole_fresh_file_is_refused(project, script, fault):
    start(project, f"if test -e ../later; then {script}; else {PYTEST}; fi")
    project.write("../later", "")
    project.write("shop.py", "TOTAL = 90\n")
    assert fault in project.stop()["reason"]
    assert project.state["history"][-1]["outcome"] == "refused"


def test_a_pass_on_a_rerun_is_unproven(project):
    reports = FIXTURES / "junit/nextest"
    passes = f"grep -q 90 shop.py && cp {reports}/flaky.xml junit.xml"
    start(project, f"{passes} || {{ cp {reports}/fail.xml junit.xml; false; }}")
    project.write("shop.py", "TOTAL = 90\n")
    project.stop()
    assert project.status()["proof"] == "unproven"
    assert "shop::cart::total" in project.state["doubts"][0]


@pytest.mark.parametrize("report", ["junit.xml", "tests/junit.xml"])
def test_a_tracked_report_is_no_part_of_the_change(project, report):
    project.write(report, PASSING)
    start(project, f"pytest -q --junitxml={report}", f"./{report}")
    assert "changed nothing" in project.stop()["systemMessage"]
    project.write("shop.py", "TOTAL = 90\n")
    project.stop()
    assert (project.status()["proof"], project.state["warnings"]) == ("proven", [])
