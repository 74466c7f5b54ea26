"""A test is its file or package and its name, and a checker is a program."""

import shutil

import pytest

from tests.evidence.test_runner_logs import read
from wrought_tui.evidence.change.definitions import find_title
from wrought_tui.evidence.output import read_output
from wrought_tui.evidence.output.junit import read_junit
from wrought_tui.loop import results
from wrought_tui.loop.commands import names_checker
from wrought_tui.loop.compare import find_skipped
from wrought_tui.views.overview import shorten_test

NAMES = {
    "go": ("example.com/shop/old::TestValue", "example.com/shop/sound::TestValue"),
    "jest": ("old.test.js > works", "sound.test.js > works"),
    "node": ("old.test.js > works", "sound.test.js > works"),
}


@pytest.mark.parametrize("runner", NAMES)
def test_namesakes_stay_apart_however_many_files_run(runner):
    folder, (old, sound) = f"{runner}-namesakes", NAMES[runner]
    assert sorted(read(folder, "a1.log").failing) == [old, sound]
    assert read(folder, "b.log").failing == read(folder, "one.log").failing == (old,)
    assert read(folder, "b.log").passed_names == ("works" if runner == "node" else sound,)
    title = "TestValue" if runner == "go" else "works"
    assert find_title(old) == shorten_test(old) == title
    # 0.2 stored the title alone.
    assert find_skipped([old, title], read(folder, "skipped.log")) == [old, title]


def test_the_skip_of_a_namesake_or_of_a_folders_name_is_no_skip():
    report = results.TestReport(skipped_names=("b.test.js > works", "cart", "shop/b::TestA"))
    names = ["a.test.js > works", "cart/a.test.js > adds", "shop/a::TestA", "shop/b::TestA/sub"]
    assert find_skipped(names, report) == ["shop/b::TestA/sub"]
    assert find_title("shop/b::TestA/sub") == "TestA"


@pytest.mark.parametrize(
    ("file", "name"), [("", "vat rounds"), ("file='vat.test.js'", "vat.test.js > vat rounds")]
)
def test_jest_junit_repeats_the_name_as_the_class(file, name):
    case = f"<testcase classname='vat rounds' name='vat rounds' {file}><failure>Off</failure>"
    xml = f"<testsuites><testsuite name='vat'>{case}</testcase></testsuite></testsuites>"
    report = read_junit([("junit.xml", xml.encode())], read_output("", 1), 1, str)
    assert (report.failing, report.unnamed_failures) == ((name,), 0)


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_breaking_the_namesake_of_a_known_failure_is_no_pass(project):
    for name, title, ok in (("fix", "fixed", 0), ("old", "works", 0), ("sound", "works", 1)):
        project.write(f"{name}.js", f"exports.ok = {ok};\n")
        body = f"() => require('assert').ok(require('./{name}').ok, 'wrong')"
        project.write(f"{name}.test.js", f"require('node:test')('{title}', {body});\n")
    project.commit()
    regression = ("--regression", "node --test", "--ignore-known-failures")
    project.start("node --test fix.test.js", *regression, baseline=True)
    project.write("fix.js", "exports.ok = 1;\n")
    project.write("sound.js", "exports.ok = 0;\n")
    assert "Newly broken: sound.test.js > works" in project.stop()["reason"]
    project.write("sound.js", "exports.ok = 1;\n")
    project.stop()
    assert project.state["status"] == "passed"


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q test_lint.py",
        "pytest -k 'lint or mypy' tests/lint",
        "python -m unittest tests.lint",
        "go test ./lint -run TestLint",
        "cargo test lint",
        "node --test lint.test.js",
        "cd packages/lint && npm test",
        "sh lint/check.sh",
        "python test_lint.py",
    ],
)
def test_a_path_or_a_tests_name_is_no_checker(command):
    assert not names_checker(command)


@pytest.mark.parametrize(
    "command",
    [
        "npm run lint",
        "make test lint",
        "pytest -q && .venv/bin/mypy .",
        "pytest --mypy",
        "npx eslint src/",
        "sh scripts/lint.sh",
        "go test ./...; go vet ./...",
        "uv run --with pytest mypy .",
        "bash -c 'pytest && ruff check'",
    ],
)
def test_a_checker_is_named_as_a_program_or_a_script(command):
    assert names_checker(command)
