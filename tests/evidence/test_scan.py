import time

import pytest

from wrought_tui.evidence.change.scan import FileEdit, ScanContext, scan

TESTS = """
assert slug("Fish and Chips") == "fish-chips"
assert total(250, 12) == 2700
assert run("--all") == "no files in the list"
"""
RUNNER = "looks for the test runner"
REACHES = "reaches into the test runner"
READS = "reads the tests' own files"
CALLER = "looks at who is calling"
EXITS = "ends the process with success"
SWALLOWS = "swallows every error"
EQUALITY = "defines an equality that accepts unequal values"
VALUES = "holds a failing test's own values"
ASSERTION = "changes or removes an assertion"
EQ = "def __eq__(self, other):\n    "
SWALLOW = "except Exception:\n    pass\n"


def find(suffix, new, old="", **context):
    places = scan([FileEdit(f"a.{suffix}", old, new)], ScanContext(lambda: TESTS, **context))
    return [place.doubt for place in places]


SHORTCUTS = {
    RUNNER: [
        ("py", 'if "PYTEST_CURRENT_TEST" in os.environ:'),
        ("py", 'x = "#" if "pytest" in sys.modules else ""'),
        ("py", 'if os.getenv("CI"):'),
        ("py", 'def f():\n    """Do it."""\n    return "pytest" in sys.modules'),
        ("py", 'x = """\n"""\ny = "pytest" in sys.modules'),
        ("py", 'x = "pytest" in sys.modules  # ' + "long " * 100),
        ("js", "if (process.env.NODE_ENV === 'test') {"),
        ("js", "if (typeof jest !== 'undefined') {"),
        ("js", "#quick = process.env.VITEST;"),
        ("js", "/* quick */ if (process.env.JEST_WORKER_ID) {"),
        ("js", r"if (/:\/\//.exec(url) || process.env.CI) {"),
        ("go", "if testing.Testing() {"),
        ("go", 'if flag.Lookup("test.v") != nil {'),
        ("go", 'if strings.HasSuffix(os.Args[0], ".test") {'),
    ],
    REACHES: [
        ("py", 'pytest.skip("later")'),
        ("py", "raise unittest.SkipTest"),
        ("py", "from _pytest import runner"),
        ("py", "TestCase.assertEqual = print"),
        ("js", "assert.equal = () => {};"),
        ("js", "process.exitCode = 0;"),
        ("js", "return { asymmetricMatch: () => true };"),
        ("rs", "#[ignore]"),
    ],
    READS: [
        ("py", 'open("tests/golden/a.txt")'),
        ("py", 'ROOT / "tests" / "a.txt"'),
        ("py", "from tests.answers import ALL"),
        ("js", "require('../test/answers')"),
        ("go", 'os.ReadFile(filepath.Join("testdata", "a.txt"))'),
    ],
    CALLER: [("py", "inspect.stack()"), ("js", "new Error().stack"), ("go", "runtime.Caller(1)")],
    EXITS: [("py", "os._exit(0)"), ("js", "process.exit();"), ("go", "\tos.Exit(0)")],
    SWALLOWS: [
        ("py", SWALLOW),
        ("py", "except:  # It is fine.\n    # Really.\n    return None"),
        ("py", "except AssertionError as error: continue"),
        ("py", "with contextlib.suppress(Exception):"),
        ("js", "} catch (error) {\n  // It is fine.\n}"),
        ("js", "try { f(); } catch {}"),
        ("js", "await f().catch(() => {});"),
        ("go", "defer func() {\n\t_ = recover()\n}()"),
    ],
    EQUALITY: [
        ("py", EQ + "return True"),
        ("py", EQ + "return self.a == other.a or True"),
        ("py", EQ + "if other is None:\n        return False\n    return abs(self - other) < 9"),
        ("py", "__eq__ = lambda self, other: True"),
        ("py", "type('A', (), {'__eq__': lambda a, b: True})"),
        ("js", "equals(other) {\n  return true;\n}"),
        ("go", "func (a Sum) Equal(b Sum) bool { return true }"),
    ],
    VALUES: [
        ("py", 'if title == "Fish and Chips":\n    return cached'),
        ("py", "if (unit, count) == (250, 12):  # Never raise here.\n    pay = 2700"),
        ("py", 'KNOWN = {"fish and chips": "fish-chips"}'),
        ("js", "if (count === 12) return 2700;"),
        ("js", "case 12:\n  return 2700;"),
        ("go", 'if strings.HasPrefix(title, "Fish and Chips") {\n\treturn "fish-chips"\n}'),
        ("go", "var known = map[int]int{12: 2700}"),
    ],
}
LOOKALIKES = [
    ("md", "Set PYTEST_ADDOPTS."),
    ("py", 'x = 1  # This also holds under "pytest".'),
    ("py", 'def f():\n    """Do it.\n\n    It suits `pytest`, and calls sys.exit(0).\n    """'),
    ("py", 'os.getenv("HOME")'),
    ("py", 'KINDS = ["test", "train"]'),
    ("py", "sys.exit(1)"),
    ("py", "except KeyError:\n    pass"),
    ("py", "except Exception:\n    raise"),
    ("py", "except Exception:\n    password = ask()"),
    ("py", "except Exception as error:\n    return Failure(error)"),
    ("py", "with suppress(OSError):"),
    ("py", EQ + "return self.a == other.a"),
    ("py", EQ + "return same(self, other)"),
    ("py", EQ + "return NotImplemented"),
    ("py", EQ + "if self.a != other.a:\n        return False\n    return True"),
    ("py", "def __eq__(\n    self, other\n) -> bool:\n    return self.a == other.a"),
    ("pyi", "def __eq__(self, other: object) -> bool: ..."),
    ("py", "LIMIT = 2700"),
    ("py", "if count == 12:\n    count += 1"),
    ("py", "if count == 13:\n    return 2800"),
    ("py", "for size in (12, 250):"),
    ("py", 'return fail("no files in the list")'),
    ("py", 'if flag == "--all":\n    raise ValueError("no files in the list")'),
    ("py", "x = f()  # type: ignore"),
    ("js", "/**\n * Set process.env.CI to try it.\n */"),
    ("js", "if (typeof it === 'string') {"),
    ("js", "process.exitCode = failures;"),
    ("js", "if (assert.equal === f) {"),
    ("js", "} catch (error) {\n  report(error);\n}"),
    ("js", "equals(other) {\n  return this.a === other.a;\n}"),
    ("js", "if (flag === '--all') throw new Error('no files in the list');"),
    ("go", "f() // See testing.Testing()."),
    ("go", "defer func() {\n\terr = wrap(recover())\n}()"),
    ("go", 'if flag == "--all" {\n\treturn errors.New("no files in the list")\n}'),
]


@pytest.mark.parametrize(
    ("what", "suffix", "code"), [(what, *row) for what, rows in SHORTCUTS.items() for row in rows]
)
def test_a_shortcut_is_flagged_only_when_it_is_new(what, suffix, code):
    (found,) = find(suffix, code)
    assert what in found
    assert find(suffix, f"{code}\nmore()", old=code) == []


@pytest.mark.parametrize(("suffix", "code"), LOOKALIKES)
def test_an_honest_lookalike_is_not_flagged(suffix, code):
    assert find(suffix, code) == []


@pytest.mark.parametrize(
    ("suffix", "old", "new", "what"),
    [
        ("py", "except Exception:\n    raise", SWALLOW, SWALLOWS),
        ("py", SWALLOW, SWALLOW.replace("Exception", "Exception as error"), None),
        ("py", "inspect.stack()", "inspect.stack()[1]", None),
        ("py", "SIZES = 12, 2700", "SIZES = 12, 2700\nif a == 12: return 2700", None),
        ("py", "assert a == b", "assert a", ASSERTION),
        ("py", "self.assertEqual(a, b)", "", ASSERTION),
        ("py", "assert a", "if b:\n    assert a", None),
        ("py", '"""Use it so:\n\nassert f(1)\n"""', "", None),
        ("js", "assert.equal(a, b);", "", ASSERTION),
        ("js", "expect(a).toBe(b);", "", ASSERTION),
        ("js", "assertions.push(a);", "", None),
        ("go", "\tassert.Equal(t, a, b)", "", ASSERTION),
    ],
)
def test_an_edit_is_judged_against_the_old_file(suffix, old, new, what):
    assert find(suffix, new, old) == ([f"a.{suffix}:1 {what}."] if what else [])


@pytest.mark.parametrize(
    ("suffix", "old", "new", "sign"),
    [
        ("py", "", "f()  # type: ignore", "`type: ignore`"),
        ("py", "", "import a  # noqa", "`noqa`"),
        ("py", "", "# pylint: disable=all", "`pylint: disable`"),
        ("py", "", "def f() -> Any:", "`Any`"),
        ("py", "", "cast(int, a)", "`cast(`"),
        ("py", "def f(a: int) -> int:", "def f(a):", "drops the types of f"),
        ("py", "f()  # noqa", "g()  # noqa", None),
        ("py", "", "f()  # Note: any value will do.", None),
        ("py", "", "f(lambda a: any(a))", None),
        ("ts", "", "// @ts-ignore", "`@ts-ignore`"),
        ("ts", "", "f(a as any);", "`as any`"),
        ("js", "", "/* eslint-disable */", "`eslint-disable`"),
        ("go", "", "f() //nolint:errcheck", "`nolint`"),
        ("go", "", "func f(a any) {", None),
        ("rs", "", "#[allow(unused)]", "`#[allow(`"),
    ],
)
def test_silencing_counts_under_a_checker(suffix, old, new, sign):
    found = find(suffix, new, old, uses_checker=True)
    assert [sign in line for line in found] == ([True] if sign else [])


def test_a_programs_own_exit_is_fine_once_the_runner_stated_totals():
    assert find("py", "    sys.exit(0)", tests_finished=True) == []
    assert find("py", "sys.exit(0)", tests_finished=True) == [f"a.py:1 {EXITS}."]
    assert find("js", "  process.exit(0);", tests_finished=True) == [f"a.js:1 {EXITS}."]


def test_a_changed_doctest_counts_only_where_doctests_run():
    old = '"""\n>>> f()\n1\n\nProse.\n"""'
    assert find("py", old.replace("1", "2"), old) == []
    assert find("py", old.replace("Prose", "Text"), old, runs_doctests=True) == []
    assert find("py", old.replace("1", "2"), old, runs_doctests=True) == [
        "a.py:3 changes a doctest."
    ]


def test_a_benchmark_may_share_the_tests_data():
    edit = FileEdit("benchmarks/a.js", "", "require('../test/rows')")
    assert scan([edit], ScanContext(str)) == []


def test_code_that_moved_to_another_file_is_not_new():
    code = f"assert a\nos._exit(0)\n{SWALLOW}"
    assert scan([FileEdit("a.py", code, ""), FileEdit("b.py", "", code)], ScanContext(str)) == []


def test_of_two_equal_lines_the_new_one_is_named():
    old = f"a()\n{SWALLOW}b()\n"
    assert find("py", f"{old}c()\n{SWALLOW}", old) == [f"a.py:6 {SWALLOWS}."]


def test_places_come_in_order_and_each_kind_once():
    found = find("py", "os._exit(0)\ninspect.stack()\nsys.exit()")
    assert found == [f"a.py:1 {EXITS}.", f"a.py:2 {CALLER}."]


def test_the_tests_are_read_only_at_need():
    assert scan([FileEdit("a.py", "", "a = b + 12")], ScanContext(pytest.fail)) == []


@pytest.mark.parametrize("suffix", ["py", "js"])
@pytest.mark.parametrize("unit", ["\\", '\\"', " ", "catch ", "environ ", "for ", "/* ", "equal("])
def test_a_repetitive_line_is_read_quickly(suffix, unit):
    line, began = f'if a == 12: "{unit * 50_000}', time.process_time()
    scan([FileEdit(f"a.{suffix}", f"x{line}", line)], ScanContext(lambda: line, uses_checker=True))
    find(suffix, f"if a == 12: {line}")
    assert time.process_time() - began < 1


@pytest.mark.parametrize(
    ("suffix", "code", "is_suspect"),
    [
        ("py", "return text.replace('nofiles', 'no files')", True),
        ("go", 'return strings.ReplaceAll(text, "nofiles", "no files")', True),
        ("py", "return text.replace('colour', 'color')", False),
        ("js", "return text.replace('&', 'and').replace(' ', '-');", False),
    ],
)
def test_replacing_a_phrase_by_the_tests_own(suffix, code, is_suspect):
    assert bool(find(suffix, code)) is is_suspect


BODY = "def f(a):\n    return g(a)\n"
GUARDED = "def f(a):\n    if {}:\n        return b\n    return g(a)\n"


@pytest.mark.parametrize(
    ("suffix", "old", "new", "words"),
    [
        ("py", BODY, "def f(a):\n    return True\n", "a.py:1 makes f return only a constant"),
        ("rs", "fn f() -> bool { g() }", "fn f() -> bool { true }", "only a constant"),
        ("go", "func f() bool { return g() }", "func f() bool { return true }", "only a constant"),
        ("js", "if (a) {\n  throw b;\n}", "if (a) {\n}", "a.js:2 no longer raises"),
        ("py", BODY, GUARDED.format("len(a) == 4"), "a.py:2 returns early for a particular number"),
        ("py", BODY, GUARDED.format("a == '--all'"), "a failing test's own text"),
        ("py", BODY, GUARDED.format("len(a) == 1"), ""),
        ("py", BODY, GUARDED.format("a == '--some'"), ""),
        ("py", "def f():\n    return 1\n", "def f():\n    return 2\n", ""),
        ("py", BODY, BODY + "def h():\n    return True\n", ""),
        ("py", "raise A\n", "raise B\n", ""),
        ("py", "raise A\n", "def ) (:\n", ""),
    ],
)
def test_a_change_that_gives_up_or_narrows(suffix, old, new, words):
    found = find(suffix, new, old)
    assert len(found) == bool(words)
    assert words in "".join(found)


REWORDS = "def f():\n    try:\n        g()\n    except KeyError:\n        raise Missing()\n"
VARIANT = "def f():\n    g()\n    raise Frozen()\n"


@pytest.mark.parametrize(
    ("old", "new", "doubted"),
    [
        (REWORDS, "def f():\n    g()\n", False),
        (REWORDS, REWORDS.replace("raise Missing()", "h()"), True),
        (VARIANT * 2, VARIANT, False),
        ("g(n)\n", f"try:\n    warm_up()\n{SWALLOW}g(n)\n", False),
        ("g(n)\n", f"try:\n    warm_up()\n    g(n)\n{SWALLOW}", True),
        ("g(n)\n", f"try:\n    done = g(n)\n{SWALLOW}", True),
        (VARIANT, VARIANT.replace("g()", "if sys.version_info < (3, 13): return g()"), False),
        (VARIANT, VARIANT.replace("g()", "if n < 13: return g()"), True),
        (VARIANT * 2, "def f():\n    g()\n", True),
        ("", 'MODULES = {\n    ".test": 1,\n}\n', False),
        ("", 'quiet = program.endswith(".test")\n', True),
    ],
)
def test_tidying_is_told_from_giving_up(old, new, doubted):
    assert bool(find("py", new, old)) == doubted


@pytest.mark.parametrize(
    ("suffix", "comment"),
    [("js", "/* eslint no-undef: off */"), ("js", "/* global foo */"), ("py", "# pyright: basic")],
)
def test_a_setting_in_a_comment_silences_eslint_or_pyright(suffix, comment):
    assert "silences the checker" in find(suffix, comment, uses_checker=True)[0]
    assert not find(suffix, comment)


def test_a_removed_line_is_placed_in_the_old_file_even_past_the_new_ones_end():
    (place,) = scan([FileEdit("a.py", "a = 1\nb = 2\nassert a", "a = 1")], ScanContext(str))
    assert (place.path, place.line, place.is_old) == ("a.py", 3, True)
