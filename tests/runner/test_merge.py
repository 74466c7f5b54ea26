"""Neighbouring additions merge, through real git."""

import subprocess
from pathlib import Path

import pytest

from wrought_tui.evidence.change.altered import find_altered_tests
from wrought_tui.runner.landing.merge import list_altered_tests, merge_change
from wrought_tui.runner.landing.refusals import Rejected


def git(top: Path, *words: str) -> str:
    command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words]
    return subprocess.check_output(command, cwd=top, text=True).strip()


def commit(top: Path, path: str, text: str) -> str:
    if text:
        (top / path).write_bytes(text.encode("latin-1"))
    git(top, "add", "-A")
    git(top, "commit", "-q", "--allow-empty", "-m", "Change")
    return git(top, "rev-parse", "HEAD")


def merge(top: Path, path: str, base: str, earlier: str, later: str, driver: str = "") -> str:
    git(top, "init", "-q")
    (top / ".gitattributes").write_text(f"* merge={driver}\n" if driver else "")
    start = commit(top, path, base)
    change = commit(top, path, later)
    git(top, "checkout", "-q", start)
    commit(top, path, earlier)
    assert merge_change(top, change)
    assert not git(top, "diff", "--name-only")
    return (top / path).read_bytes().decode("latin-1")


PY = "\n\n@mark.slow\ndef test_N():\n    x = 'N'\n    assert x\n"
IT = "\n  it('N', () => {\n    run();\n  });\n"
GO = "\nfunc TestN(t *testing.T) {\n\tif N {\n\t\tt.Fail()\n\t}\n}\n"
RS = "\n    #[test]\n    fn N() {\n        run();\n    }\n"
TABLE = (
    "@mark.parametrize(\n    'x',\n    [\n        (0, 0),\n$    ],\n)\ndef test_x(x):\n    f(x)\n"
)
GO_TABLE = "package a\n\nfunc TestX() {\n\tx := []struct{ name string }{\n\t\t{},\n$\t}\n}\n"
# Each side puts the addition, with its own letter for N, in place of the $.
PLACES = {
    "python": ("test_a.py", "import x\n" + PY + "$", PY),
    "above": ("test_a.py", "import x\n$" + PY, PY),
    "crlf": ("test_a.py", "# \xe9\r\nimport x\r\n$", PY.replace("\n", "\r\n")),
    "method": ("test_a.py", "class TestA:\n    x = 1\n$", "\n    def test_N(s):\n        f()\n"),
    "row": ("test_a.py", TABLE, "        ('N', 1),  # why\n"),
    "import": ("a.py", "import os\n$\nx = 1\n", "import N\n"),
    "name": ("test_a.py", "from m import x$\n", ", N"),
    "names": ("test_a.py", "from m import (\n    x,\n$)\n", "    N,\n"),
    "it": ("a.test.ts", "describe('x', () => {\n" + IT + "$});\n", IT),
    "describe": ("a.test.js", "f();\n$", "\ndescribe('N', () => {\n" + IT + "});\n"),
    "named": ("a.test.ts", "import { x$ } from './x';\n", ", N"),
    "go": ("a_test.go", "package a\n" + GO + "$", GO),
    "go import": ("a_test.go", 'package a\n\nimport (\n\t"os"\n$)\n', '\t"N"\n'),
    "go row": ("a_test.go", GO_TABLE, '\t\t{\n\t\t\tname: "N",\n\t\t},\n'),
    "rust": ("lib.rs", "fn f() {}\n\n#[cfg(test)]\nmod tests {\n" + RS + "$}\n", RS),
    "markdown": ("CHANGELOG.md", "# Log\n\n## Next\n\n- Old\n$\n## 1\n\n- Old\n", "- N\n  more\n"),
    "rst": ("CHANGES.rst", "Next\n----\n\n$-   Old\n", "-   Fix N\n"),
}


@pytest.mark.parametrize("case", PLACES)
def test_neighbours_are_both_kept(tmp_path: Path, case: str) -> None:
    path, frame, addition = PLACES[case]
    a, b = (addition.replace("N", letter) for letter in "AB")
    sides = (frame.replace("$", text) for text in ("", a, b))
    assert merge(tmp_path, path, *sides) == frame.replace("$", a + b)


def test_the_union_driver_never_merges_tests(tmp_path: Path) -> None:
    a, b = (PY.replace("N", letter) for letter in "ab")
    assert merge(tmp_path, "test_a.py", PY, PY + a, PY + b, "union") == PY + a + b


A, B = (PY.replace("N", letter) for letter in "ab")
GO_A, GO_B = (GO.replace("N", letter) for letter in "AB")
LOG = "# Log\n\n## Unreleased\n\n### Fixed\n\n$\n## 1\n"
MODULE = "fn f() {}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n$}\n"


@pytest.mark.parametrize(
    ("path", "base", "earlier", "later", "merged"),
    [
        (
            "test_a.py",
            "",
            f"import x\n{A}",
            f"import x\nimport y\n{B}",
            f"import x\nimport y\n{A}{B}",
        ),
        (
            "test_a.py",
            "",
            f"from m import a\n{A}",
            f"from m import b\n{B}",
            f"from m import a, b\n{A}{B}",
        ),
        (
            "a_test.go",
            "",
            f'package a\n\nimport "testing"\n{GO_A}',
            f'package a\n\nimport (\n\t"os"\n\t"testing"\n)\n{GO_B}',
            f'package a\n\nimport (\n\t"os"\n\t"testing"\n)\n{GO_A}{GO_B}',
        ),
        (
            "NEWS.md",
            "# Log\n\n## 1\n",
            *(LOG.replace("$", t) for t in ("- a\n", "- b\n", "- a\n- b\n")),
        ),
        (
            "lib.rs",
            "fn f() {}\n",
            *(
                MODULE.replace("$", t)
                for t in (RS, RS.replace("N", "b"), RS + RS.replace("N", "b"))
            ),
        ),
    ],
)
def test_what_both_add_stands_once(
    tmp_path: Path, path: str, base: str, earlier: str, later: str, merged: str
) -> None:
    assert merge(tmp_path, path, base, earlier, later) == merged


@pytest.mark.parametrize(
    ("path", "base", "earlier", "later", "driver"),
    [
        ("test_a.py", PY, PY + A, PY + A.replace("x", "y"), ""),
        ("test_a.py", PY, PY + A, PY + A.replace("x", "y"), "union"),
        ("test_a.py", PY + B, PY + B + A, A.replace("x", "y") + PY + B, ""),
        ("test_a.py", PY, PY + "    f()\n", PY + "    g()\n", ""),
        ("test_a.py", PY, PY + A, PY + "pytestmark = mark.skip\n", ""),
        ("test_a.py", PY, "from a import x\n" + PY, "from b import x\n" + PY, ""),
        ("a.py", "x = 1\n", "x = 1\n" + A, "x = 1\n" + B, ""),
        ("a.py", "x = 1\ny = 1\n", "x = 2\ny = 1\n", "x = 1\ny = 2\n", ""),
        ("NEWS.md", "- a\n", "- b\n", "- c\n", ""),
        ("test_a.txt", "a\n", "a\nb\n", "a\nc\n", "union"),
    ],
)
def test_a_true_conflict_stays_one(
    tmp_path: Path, path: str, base: str, earlier: str, later: str, driver: str
) -> None:
    with pytest.raises(Rejected):
        merge(tmp_path, path, base, earlier, later, driver)


SUITE = "describe('x', () => {\n" + IT + "});\n"
ROWS = [
    TABLE.replace("$", "".join(f"        {n},\n" for n in rows)) for rows in ("", "1", "12", "2")
]


@pytest.mark.parametrize(
    ("path", "head", "before", "after", "altered"),
    [
        ("test_a.py", PY, PY + A, "import os\n" + PY + B + A, []),
        ("test_a.py", PY, PY + A, A, []),
        ("test_a.py", PY, PY + A, PY + B, ["::test_a"]),
        ("test_a.py", "", A, A.replace("    x =", "    return\n    x ="), ["::test_a"]),
        ("test_a.py", "", A, A.replace("def", "@mark.skip\ndef"), ["::test_a"]),
        ("test_a.py", "", A, "pytestmark = mark.skip\n" + A, ["::test_a"]),
        ("test_a.py", "", A, A + A.replace("assert ", ""), ["::test_a"]),
        ("test_a.py", *ROWS[:3], []),
        ("test_a.py", *ROWS[:2], ROWS[3], ["::test_x"]),
        ("a.test.js", "", SUITE, SUITE.replace("describe", "describe.skip"), ["::x::N"]),
        ("tests/a.txt", "a\n", "a\nb\n", "b\nc\n", []),
        ("tests/a.txt", "a\n", "a\nb\n", "a\nc\n", [""]),
    ],
)
def test_altered_tests(path: str, head: str, before: str, after: str, altered: list[str]) -> None:
    assert find_altered_tests(path, head, before, after) == [path + name for name in altered]


def test_altered_tests_are_read_from_git(tmp_path: Path) -> None:
    git(tmp_path, "init", "-q")
    commits = [commit(tmp_path, "test_a.py", text) for text in ("", A + B, B)]
    assert list_altered_tests(tmp_path, *commits) == ["test_a.py::test_a"]
