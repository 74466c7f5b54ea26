import os

import pytest

from tests.git.repositories import write
from wrought_tui.interop.documents import document_title, newest_document, read_cited_line


def test_the_date_in_the_name_beats_the_mtime(tmp_path):
    assert newest_document(tmp_path, "docs") is None
    names = [
        "2021-03-01_1500_b.md",
        "2021-03-01_0900_z.md",
        "2020-12-31_a.md",
        "README.md",
        "a.txt",
    ]
    write(tmp_path / "docs", dict.fromkeys([*names, "folder.md/x", ".#draft.md"], ""))
    assert newest_document(tmp_path, "docs").name == names[0]


@pytest.mark.parametrize("name", ["notes.md", "2021-99-99_notes.md"])
def test_without_a_date_the_mtime_counts(tmp_path, name):
    write(tmp_path, {name: "", "2021-03-01_a.md": ""})
    assert newest_document(tmp_path, ".").name == name
    os.utime(tmp_path / name, (0, 0))
    assert newest_document(tmp_path, ".").name == "2021-03-01_a.md"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("\ufeff# Root Cause Analysis: Low totals\r\n## Symptoms", "Low totals"),
        ("---\n# comment\n---\n```\n# code\n```\n## **Plan** — Low totals", "Low totals"),
        ("Low totals\n===\n", "Low totals"),
        ("# Plan prices are low", "Plan prices are low"),
        ("# Root Cause Analysis\n## Symptoms", "Discount rounding"),
        ("No heading", "Discount rounding"),
        (None, "Discount rounding"),
    ],
)
def test_titles(tmp_path, text, title):
    path = tmp_path / "2026-12-24_1430_discount_rounding.md"
    if text:
        path.write_bytes(text.encode())
    assert document_title(path) == title


def test_cited_lines(tmp_path):
    write(tmp_path, {"a": "\ufeffone\r\n\nthree", "b": "one\n"})
    assert [read_cited_line(tmp_path, "a", n) for n in range(5)] == [None, "one", "", "three", None]
    assert read_cited_line(tmp_path, str(tmp_path / "b"), 1) == "one"
    assert read_cited_line(tmp_path, "b", 2) is None


def test_long_files_and_lines(tmp_path):
    write(tmp_path, {"a": "x" * 5_000_000 + "".join(f"\n{n}" for n in range(2, 50_000))})
    assert len(read_cited_line(tmp_path, "a", 1)) < 5000
    assert [read_cited_line(tmp_path, "a", n) for n in (2, 49_999)] == ["2", "49999"]


def test_only_the_projects_own_files_can_be_cited(tmp_path):
    root = tmp_path / "project"
    ours = [
        ".claude/wrought-loop-state.json",
        ".claude/wrought/a",
        "docs/capsules/F1/a",
        ".git/HEAD",
    ]
    write(root, dict.fromkeys([*ours, "../outside"], "text"))
    (root / "link").symlink_to(tmp_path / "outside")
    os.mkfifo(root / "pipe")
    others = [
        "../outside",
        str(tmp_path / "outside"),
        "link",
        "pipe",
        "docs",
        "no",
        "\0",
        "x" * 999,
    ]
    for path in ours + others:
        with pytest.raises(FileNotFoundError):
            read_cited_line(root, path, 1)


def test_a_title_may_have_no_break_spaces(tmp_path):
    write(tmp_path, {"a.md": "#\xa0RCA:\xa0Wrong\xa0total\n\n## Problem Statement\n"})
    assert document_title(tmp_path / "a.md") == "Wrong total"
