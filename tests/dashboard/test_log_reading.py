"""The parts of the log viewer that need no screen."""

from threading import Event

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wrought_tui.dashboard.log import file as file_module
from wrought_tui.dashboard.log import search
from wrought_tui.dashboard.log.ansi import AnsiStyle, read_line, strip_to_text
from wrought_tui.dashboard.log.failures import find_detail, find_failure
from wrought_tui.dashboard.log.file import LineIndex, LogFile
from wrought_tui.dashboard.log.search import CHUNK_BYTES, Query, Scanner

reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
PIECES = [b"\x1b", b"[", b"]", b"m", b";", b":", b"38", b"2", b"5", b"\r", b"\n", b"\x07", b"\xc2"]
noise = st.lists(st.sampled_from(PIECES) | st.binary(max_size=2)).map(b"".join)


@pytest.fixture
def holding(tmp_path):
    files = []

    def open_file(data):
        while files:
            files.pop().close()
        (tmp_path / "run.log").write_bytes(data)
        files.append(LogFile(tmp_path / "run.log"))
        return files[0]

    yield open_file
    for file in files:
        file.close()


@reusing_fixtures
@given(text=st.text("a\n", max_size=60), first_part=st.integers(0, 60))
def test_an_index_built_in_two_steps_finds_every_line(holding, monkeypatch, text, first_part):
    monkeypatch.setattr(file_module, "BLOCK_BYTES", 4)
    file = holding(text.encode())
    index = LineIndex(file).extend_to(min(first_part, file.size)).extend_to(file.size)
    spans = [range(index.line_start(n), index.line_start(n + 1)) for n in range(index.line_count)]
    assert [text[span.start : span.stop] for span in spans] == text.splitlines(keepends=True)
    assert all(index.line_at(offset) == n for n, span in enumerate(spans) for offset in span)


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        (b"[bold]x[/tmp/a b]\r\n", "[bold]x[/tmp/a b]"),
        (b"10%\r50%\rdone\r\x1b[0m\n", "done"),
        (b"\x1b]0;title\x07a\x1b]52;c;eA==\x1b\\b\x1b[2J\x1b[?1049hc", "abc"),
        (b"\x1bPq#0\x1b\\a\x1b7\x1b(Bb\x1bc\x1b[3", "ab"),
        (b"a\x00\x07\x08\xffb\xc2\x9b\xe2\x80\xae", "a\ufffdb"),
        (b"1%\r" * 100_000 + b"100%\n", "100%"),
    ],
    ids=["brackets", "progress", "commands", "rare escapes", "binary", "long progress"],
)
def test_a_line_reads_as_a_terminal_left_it(holding, raw, shown):
    line = read_line(holding(raw), 0, len(raw))
    assert (line.text, line.cut_from) == (shown, 0)


@reusing_fixtures
@given(raw=noise)
def test_no_control_character_gets_through(holding, raw):
    assert strip_to_text(raw).count("\n") == raw.count(b"\n")
    text = read_line(holding(raw.replace(b"\n", b"")), 0, len(raw)).text.replace("\t", "")
    assert not any(sign < " " or "\x7f" <= sign <= "\x9f" for sign in text)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("1;31", AnsiStyle(1, None, frozenset({"bold"}))),
        ("92;104", AnsiStyle(10, 12)),
        ("38;5;208;48;2;1;2;3", AnsiStyle(208, (1, 2, 3))),
        ("38:2::1:2:3", AnsiStyle((1, 2, 3))),
        ("1;31;22;39", AnsiStyle()),
        ("31;", AnsiStyle()),
        ("5;8;58;5;1;38;2;1", AnsiStyle()),
        ("9" * 5000, AnsiStyle()),
    ],
    ids=lambda value: str(value)[:20],
)
def test_colour_sequences(parameters, expected):
    assert AnsiStyle().apply(parameters) == expected


def test_a_query_is_literal_and_minds_case_only_with_a_capital():
    assert Query("a.é").find_all("İ axé A.É") == [(6, 9)]
    assert Query("Ab").find_all("ab Ab AB") == [(3, 5)]


@reusing_fixtures
@given(lines=st.lists(st.sampled_from(["hit\n", "\n", "other\n"]), min_size=1), data=st.data())
def test_scans_wrap_in_both_directions(holding, monkeypatch, lines, data):
    monkeypatch.setattr(search, "CHUNK_BYTES", 8)
    starts = [len("".join(lines[:number])) for number in range(len(lines))]
    here = data.draw(st.sampled_from(starts))
    hits = [start for start, line in zip(starts, lines, strict=True) if line == "hit\n"]
    in_order = sorted(hits, key=lambda start: start < here) or [None]
    scanner = Scanner(holding("".join(lines).encode()), Event())
    assert scanner.find_after(here, Query("hit").find_first) == in_order[0]
    assert scanner.find_before(here, Query("hit").find_last) == in_order[-1]


def test_a_hit_in_the_seam_of_a_huge_line_is_found(holding):
    half = b"x" * (CHUNK_BYTES - 3)
    scanner = Scanner(holding(half + b"needle" + half), Event())
    assert scanner.find_after(0, Query("needle").find_first) is not None
    assert scanner.find_before(0, Query("needle").find_last) is not None


@pytest.mark.parametrize(
    ("line", "fails"),
    [
        ("FAILED tests/test_a.py::test_x - assert 1", True),
        ("tests/test_a.py::test_x FAILED   [ 50%]", True),
        ("src/a.ts(2,3): error TS2322: Type", True),
        ("app/a.py:6: error: Item", True),
        ("error[E0308]: mismatched types", True),
        ("Traceback (most recent call last):", True),
        ("tests/test_a.py::test_error_path PASSED", False),
        ("_ _ _ _ _ _ _ _", False),
        ("not ok 3 - later # TODO", False),
        ("  ● Console", False),
        ("test result: ok. 4 passed; 0 failed", False),
    ],
)
def test_what_looks_like_a_failure(line, fails):
    assert (find_failure(f"before\n{line}\nafter\n") >= 0) == fails


MIXED_LOG = """\
I mended test_y, TestA/sub and src/a.py.
tests/test_a.py::TestX::test_y[p::q] FAILED
___ TestW.test_y[p::q] ___
___ TestX.test_y[p::q] ___
____ test_y ____
tests/test_b.py:3: AssertionError
_____ test_y _____
tests/test_a.py:3: AssertionError
  ● other › adds
  ● suite › adds twice
  ● suite › adds
--- FAIL: TestA (0.00s)
    --- FAIL: TestA/sub_two (0.00s)
    --- FAIL: TestA/sub (0.00s)
test mod::case ... FAILED
---- mod::case stdout ----
src/a.py:1: error: a long story
src/a.py:2: error: short
"""


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("tests/test_a.py::TestX::test_y[p::q]", "___ TestX.test_y[p::q] ___"),
        ("tests/test_a.py::test_y", "_____ test_y _____"),
        ("tests/test_b.py::test_y", "____ test_y ____"),
        ("suite > adds", "  ● suite › adds"),
        ("TestA", "--- FAIL: TestA (0.00s)"),
        ("TestA/sub", "    --- FAIL: TestA/sub (0.00s)"),
        ("mod::case", "---- mod::case stdout ----"),
        ("src/a.py", "src/a.py:1: error: a long story"),
    ],
)
def test_a_name_leads_to_its_own_detail(holding, name, line):
    offset = find_detail(Scanner(holding(MIXED_LOG.encode()), Event()), name)
    assert MIXED_LOG.encode()[offset:].decode().splitlines()[0] == line
