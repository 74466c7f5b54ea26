"""A test is its file or package and its name, and a checker is a program."""

import shutil

import pytest

from tests.evidence.test_runner_logs import read
from wrought_tui.evidence.change.definitions import find_title
from wrought_tui.evidence.output import read_output
from wrought_tui.evidence.output.junit import read_junit
from wrought_tui.evidence.selection.choosing import shorten_name
from wrought_tui.loop import results
from wrought_tui.loop.commands import names_checker
from wrought_tui.loop.compare import drop_file, find_skipped, names_every_failure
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


@pytest.mark.parametrize("folder", ["cargo-namesakes", "nextest-namesakes"])
def test_a_rust_test_is_named_with_its_binary(folder):
    names = read(folder, "a1.log").failing
    assert len(names) == 2
    assert {*map(drop_file, names)} == {*map(find_title, names)} == {"works"}
    assert read(folder, "b.log").failing == ("[shop-a] works",)


@pytest.mark.parametrize("folder", ["cargo-namesakes", "nextest-namesakes"])
@pytest.mark.parametrize(("log", "whole"), [("b.log", True), ("early.log", False)])
def test_a_known_failure_does_not_excuse_the_binaries_that_never_ran(folder, log, whole):
    assert names_every_failure(results.Run(outcome="fail", report=read(folder, log))) == whole


@pytest.mark.parametrize("folder", ["eslint-files", "pyright"])
def test_a_new_error_in_a_red_file_has_a_new_name(folder):
    known = read(folder, "a1.log")
    assert known.from_checker
    assert read(folder, "a2.log").failing == known.failing
    for log in ("more.log", "d.log"):
        assert len({*read(folder, log).failing} - {*known.failing}) == 1


@pytest.mark.parametrize(
    "form",
    [
        'a.py:{0}: error: Name "{1}" already defined on line {0}  [no-redef]',
        "a.ts({0},1): error TS2304: Cannot find name '{1}'.",
        "a.py:{0}:1: F821 Undefined name `{1}`",
        "a.c:{0}:1: error: '{1}' undeclared",
    ],
)
def test_a_checkers_error_is_known_by_its_message_and_how_often_it_occurs(form):
    def name(*errors):
        return {*read_output("\n".join(form.format(*error) for error in errors), 1).failing}

    known = name((1, "x"))
    assert name((9, "x")) == known
    assert name((1, "y")).isdisjoint(known)
    assert name((1, "x"), (2, "x")) > known


def test_namesakes_that_no_file_tells_apart_are_numbered():
    log = "1..2\nnot ok 1 works\n# got 1\nnot ok 2 works\n# got 2\n"
    assert read_output(log, 1).failing == ("works", "works #2")
    assert find_title("works #2") == "works"


@pytest.mark.parametrize(
    ("group", "outcomes", "failing"),
    [
        ("test", "F.", ("works",)),
        ("test", ".F", ("works #2",)),
        ("works", ".F", ("works",)),
        ("works", "FF", ("works", "works #2")),
    ],
)
def test_junit_numbers_namesakes_by_their_place_only_for_node(group, outcomes, failing):
    title = "works" if group == "test" else "it works"
    group = group.replace("works", title)
    bodies = ("<failure>Off</failure>" * (outcome == "F") for outcome in outcomes)
    cases = "".join(f"<testcase classname='{group}' name='{title}'>{b}</testcase>" for b in bodies)
    xml = f"<testsuites>{cases}</testsuites>".encode()
    report = read_junit([("junit.xml", xml)], read_output("", 1), 1, str)
    assert report.failing == tuple(name.replace("works", title) for name in failing)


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


@pytest.mark.parametrize("folder", ["cargo-namesakes", "nextest-namesakes"])
def test_cargo_is_asked_for_a_test_without_its_binary(folder):
    report = read(folder, "a1.log")
    assert {shorten_name(name, report.runner) for name in report.failing} == {"works"}
