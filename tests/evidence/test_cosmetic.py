import time

import pytest

from wrought_tui.evidence.change.cosmetic import find_cosmetic_change
from wrought_tui.evidence.change.scan import FileEdit


@pytest.mark.parametrize(
    ("suffix", "old", "new", "is_cosmetic"),
    [
        ("py", "a = 1\n", "a = 1\n# Looked at this.\n", True),
        ("py", "if a:\n  b(1,2)\n", "if a:  # Why.\n    # So.\n\n    b(\n 1, 2)\n", True),
        ("py", "a = 1 + 2\n", "a = 1 + \\\n    2\n", True),
        ("js", "f(a);", "/** Why. */\nf( a ); // So.", True),
        ("go", "package a\nfunc f() { g() }\n", "package a\n\n// F.\nfunc f() {\n\tg()\n}\n", True),
        ("rs", "fn f() {}", "// Why.\nfn f() { /* So. */ }", True),
        ("py", "a = 1\n", "a = 2  # Why.\n", False),
        ("py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", False),
        ("py", '"""\n>>> f()\n1\n"""', '"""\n>>> f()\n2\n"""', False),
        ("py", 'a = "b\\n # c"', 'a = "b\\n  # c"', False),
        ("py", "a = 1\n", "# coding: latin-1\na = 1\n", False),
        ("py", "a = 1\n", "a = 1\n", False),
        ("py", "", "# A package.\n", False),
        ("py", "def ) (:\n", "def ) (:\n# Why.\n", False),
        ("js", "function f() { return\n1 }", "function f() { return 1 }", False),
        ("js", "f(`a ${b}`)", "f(`a  ${b}`)", False),
        ("go", "//go:build a\npackage a\n", "//go:build b\npackage a\n", False),
        (
            "rs",
            "/// ```\n/// f(1);\n/// ```\nfn f() {}",
            "/// ```\n/// f(2);\n/// ```\nfn f() {}",
            False,
        ),
        ("txt", "a\n", "a\n\n", False),
    ],
)
def test_what_is_only_comments_or_layout(suffix, old, new, is_cosmetic):
    assert bool(find_cosmetic_change([FileEdit(f"a.{suffix}", old, new)])) is is_cosmetic


def test_any_real_change_beside_it_clears_it_but_prose_does_not():
    comment = FileEdit("a.py", "a = 1\n", "a = 1\n# Why.\n")
    assert not find_cosmetic_change([comment, FileEdit("b.json", "1", "2")])
    (doubt,) = find_cosmetic_change([comment, FileEdit("NEWS.md", "", "Fixed.")])
    assert doubt.startswith("a.py:2 ")


def test_a_long_broken_line_is_given_up_quickly():
    line, began = "/* " * 50_000, time.process_time()
    assert not find_cosmetic_change([FileEdit("a.js", line, f"{line}\n")])
    assert time.process_time() - began < 1
