"""Verifiers are widened and narrowed, and the rest of their text is kept."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from wrought_tui.evidence.output import read_output
from wrought_tui.evidence.selection import (
    name_runner,
    runs_whole_suite,
    select_files,
    select_tests,
    skip_unloaded,
    widen,
)

FOLDERS = {"tests", "tests/unit", "pkg", "pkg/tests", "web", "web/src"}
FILES = {"pkg/__init__.py", "pkg/tests/__init__.py"}


@pytest.mark.parametrize(
    ("command", "wider"),
    [
        ("pytest tests/test_a.py", "pytest"),
        ("pytest  -q 'tests/test_a.py::T::t[a b]'  --tb  short", "pytest  -q  --tb  short"),
        ("A='x y' uv run --with pytest pytest -k add", "A='x y' uv run --with pytest pytest"),
        (
            "poetry run python -m pytest a.py -m 'not slow'",
            "poetry run python -m pytest -m 'not slow'",
        ),
        (
            ".venv/bin/pytest a.py --ignore b.py --deselect c.py::t",
            ".venv/bin/pytest --ignore b.py --deselect c.py::t",
        ),
        ('pytest a.py -k "not x"', 'pytest -k "not x"'),
        ("pytest -k 'a and not (b or c)'", "pytest -k 'not (b or c)'"),
        ("pytest -xq a.py --maxfail 2", "pytest -q"),
        ("pytest --browser firefox a.py 2>&1 | tail", "pytest --browser firefox 2>&1 | tail"),
        ("pytest tests/unit -k add", "pytest tests/unit"),
        ("ruff check . && pytest a.py && pytest b.py && mypy", "ruff check . && pytest && mypy"),
        ("pytest \\\n  a.py \\\n  -q", "pytest \\\n  -q"),
        ("python -m unittest test_a.T.test_x", "python -m unittest discover"),
        ("python3 -m unittest -v tests.test_a", "python3 -m unittest discover -s tests -v"),
        ("python -m unittest pkg/tests/a_test.py", "python -m unittest discover -p '*_test.py'"),
        (
            "python -m unittest discover -s tests -p test_a.py",
            "python -m unittest discover -s tests",
        ),
        ("npx jest --config j.js sum -t 'adds up'", "npx jest --config j.js"),
        ("cd web && pnpm exec vitest run src/a.test.ts", "cd web && pnpm exec vitest run"),
        ("npm test -- test/a.test.js", "npm test"),
        ("node --import ./x.js --test test/a.js", "node --import ./x.js --test"),
        ("go test -short -run 'TestA$' ./pkg", "go test -short ./pkg"),
        ("go test ./... -run=TestA -count 1", "go test ./... -count 1"),
        ("go test pkg/a_test.go pkg/a.go", "go test ./pkg"),
        ("cargo test -p core --test x adds -- --exact", "cargo test --no-fail-fast -p core"),
        ("cargo test -- adds --skip slow", "cargo test --no-fail-fast -- --skip slow"),
        ("cargo nextest run -E 'test(a)'", "cargo nextest run --no-fail-fast"),
    ],
)
def test_widening_drops_only_the_names(command: str, wider: str) -> None:
    assert widen(command, FOLDERS.__contains__, FILES.__contains__) == wider


@pytest.mark.parametrize(
    "command",
    [
        *("", "pytest", "pytest -x", "pytest tests/unit", "pytest tests/ a.py", "pytest -m fast"),
        *("cd web && npx jest src", "go test ./pkg", "cargo test", "python -m unittest tests"),
        *(
            "make test",
            "echo pytest a.py",
            "docker run x pytest a.py",
            "pytest $FILES",
            "node a.js",
        ),
        *(
            "pytest a.py || true",
            "pytest 'a.py",
            "pytest $(ls a.py)",
            "npm test",
            "pytest -k 'not a'",
        ),
    ],
)
def test_nothing_is_derived(command: str) -> None:
    assert widen(command, FOLDERS.__contains__) == ""


@pytest.mark.parametrize(
    ("command", "runner", "names", "selected"),
    [
        (
            "cd x && ruff check && A=1 pytest -x tests && mypy",
            "pytest+mypy",
            ["t/a.py::T::t[$(x)]"],
            "cd x && A=1 pytest t/a.py::T::t",
        ),
        ("pytest", "", ["-p $(x).py::t"], "pytest './-p $(x).py::t'"),
        ("pytest", "", ["../a.py::t"], ""),
        ("pytest", "junit", ["a.b::t"], ""),
        ("pytest", "", [], ""),
        ("pytest -m a && pytest -m b", "", ["a.py::t"], ""),
        (
            "python -m unittest discover -s t",
            "unittest",
            ["a.T.setUpClass"],
            "python -m unittest discover -k a.T -s t",
        ),
        (
            "npm run build && npm test",
            "jest",
            ["web a+b.test.js > x"],
            r"npm run build && npm test -- 'a\+b\.test\.js'",
        ),
        ("jest '^(?!.*/(c.js)$)'", "jest", ["a.js > x"], r"jest 'a\.js'"),
        ("npm test", "unknown", ["a.test.js > x"], ""),
        (
            "npx vitest run src",
            "vitest",
            ["src/a.test.ts > b.js > x"],
            "npx vitest run src/a.test.ts",
        ),
        ("cd w && node --test", "node:test", ["w/t/a.js > x"], "cd w && node --test t/a.js"),
        (
            "go test ./...",
            "go test",
            ["m/p::TestA/b", "TestB"],
            "go test -run '^(TestA|TestB)$' ./...",
        ),
        (
            "cargo test",
            "cargo test",
            ["t::a", "src/lib.rs - f"],
            "cargo test --no-fail-fast -- t::a src/lib.rs",
        ),
        ("pytest && go test", "pytest+go test", ["m::TestA"], "go test -run '^(TestA)$'"),
        ("make test", "pytest", ["a.py::t"], ""),
    ],
)
def test_tests_are_selected_by_name(
    command: str, runner: str, names: list[str], selected: str
) -> None:
    assert select_tests(command, names, runner) == selected


@pytest.mark.parametrize(
    ("command", "paths", "selected"),
    [
        ("cd pkg && pytest -q a.py -k x", ["pkg/t/b c.py"], "cd pkg && pytest 't/b c.py' -q"),
        ("cd pkg && pytest", ["t/b.py"], ""),
        ("pytest && npm test -- a.js", ["b.test.js"], "npm test -- b.test.js"),
        ("python -m unittest t.a", ["t/b.py"], "python -m unittest t/b.py"),
        ("go test -run A ./...", ["p/a_test.go", "p/b_test.go", "c_test.go"], "go test ./p ."),
        ("cargo test --lib a", ["tests/b.rs"], "cargo test --no-fail-fast --test b"),
        ("cargo test", ["src/b.rs"], ""),
    ],
)
def test_files_replace_the_selection(command: str, paths: list[str], selected: str) -> None:
    assert select_files(command, paths) == selected


def test_a_whole_suite_is_told_from_a_part() -> None:
    whole = ["pytest -q", "pytest tests/ -m 'not slow'", "go test ./...", "npm test", "cargo test"]
    parts = [
        "pytest tests/unit",
        "pytest -k a",
        "go test",
        "cd a && jest",
        "cargo test -p a",
        "make",
    ]
    assert list(filter(runs_whole_suite, whole + parts)) == whole


@pytest.mark.parametrize(
    ("command", "runner", "output", "narrowed"),
    [
        ("pytest -q", "pytest", "__ ERROR collecting a b.py __", "pytest '--ignore=a b.py' -q"),
        ("pytest", "pytest", "!!! stopping after 1 failures !!!", "pytest --maxfail=0"),
        ("pytest", "pytest", "1 failed", ""),
        ("npm test", "vitest", " FAIL  a.test.ts [ a.test.ts ]", "npm test -- --exclude=a.test.ts"),
        ("jest", "jest", "FAIL ./a.js\n  ● Test suite failed to run", r"jest '^(?!.*/(a\.js)$)'"),
    ],
)
def test_what_cut_a_run_short_is_left_out(
    command: str, runner: str, output: str, narrowed: str
) -> None:
    assert skip_unloaded(command, runner, output) == narrowed


def test_runners_are_named_as_their_readers_are() -> None:
    commands = ["uv run pytest", "cd a && cargo nextest run", "node --test", "yarn jest", "make"]
    assert list(map(name_runner, commands)) == ["pytest", "nextest", "node:test", "jest", ""]


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
@pytest.mark.parametrize("is_package", [False, True])
def test_the_real_runner_takes_the_commands(tmp_path: Path, runner: str, is_package: bool) -> None:
    (tmp_path / "tests").mkdir()
    if is_package:
        (tmp_path / "tests/__init__.py").touch()
    for name in "abc":
        (tmp_path / f"tests/test_{name}.py").write_text(
            "import unittest\nclass T(unittest.TestCase):\n    def test_x(self): self.fail()\n"
        )

    def find_failing(command: str) -> list[str]:
        done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
        return [test.name for test in read_output(done.stdout + done.stderr, 1).failures]

    verifier = f"{shlex.quote(sys.executable)} -m {runner} tests/test_a.py"
    wider = widen(verifier, lambda p: (tmp_path / p).is_dir(), lambda p: (tmp_path / p).is_file())
    names = find_failing(wider)
    assert len(names) == 3
    assert find_failing(select_tests(wider, names[1:], runner)) == names[1:]
    assert find_failing(select_files(wider, ["tests/test_c.py"])) == names[2:]


def test_a_rerun_keeps_the_steps_that_build():
    command = "sh build_tests.sh && ruff check . && tsc && pytest -q"
    assert select_tests(command, ["a.py::test_b"]).startswith("sh build_tests.sh && tsc && pytest")
