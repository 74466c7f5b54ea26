"""Git's patch, read into files and rows. That is slow, so it belongs in a thread."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from wrought_tui.dashboard.model.changes import select_tests
from wrought_tui.evidence.change.outline import is_changelog
from wrought_tui.loop.proof import ProofReport

_HUNK = re.compile(r"@@ -(\d{1,9})\S* \+(\d{1,9})")
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_HEADER = re.compile(
    r"(index|---|\+\+\+|(?:old|new|new file|deleted file) mode|rename from|rename to"
    r"|similarity index|Binary files) (.*)"
)
_GENERATED = re.compile(
    r"(?:^|/)(?:[^/]*\.lockb?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$"
    r"|\.min\.(?:js|css)$|\.(?:js|css)\.map$|\.pb\.go$|_pb2(?:_grpc)?\.pyi?$"
)
_GENERATED_MARK = re.compile(r".\W*(?:@generated\b|Code generated .* DO NOT EDIT)")
_MODES = {"100755": "executable", "120000": "symbolic link", "160000": "submodule"}


class Kind(IntEnum):
    REMARK = 0
    FILE = 1
    HUNK = 2
    KEPT = 3
    ADDED = 4
    REMOVED = 5
    DOUBT = 6
    COMMENT = 7
    FOLD = 8
    TEXT = 9
    GOOD = 10
    BAD = 11


CODE = (Kind.KEPT, Kind.ADDED, Kind.REMOVED)
_SIGNS = {" ": Kind.KEPT, "+": Kind.ADDED, "-": Kind.REMOVED}


class Row(NamedTuple):
    kind: Kind
    text: str = ""
    old: int = 0
    new: int = 0
    """A line's number is 0 on the side where it doesn't exist."""
    key: str = ""
    """Names the comment that it is part of, or what it unfolds."""
    label: str = ""
    """Stands in the gutter."""


class FileDiff(NamedTuple):
    path: str
    old_path: str
    status: str
    rows: list[Row]
    added: int
    removed: int
    last_number: int
    is_generated: bool
    is_test: bool = False

    @property
    def title(self) -> str:
        name = self.path if self.path == self.old_path else f"{self.old_path} → {self.path}"
        return f"{name} ({self.status})" if self.status else name


def read_patch(data: bytes, report: ProofReport) -> list[FileDiff]:
    """Return the code first, then the tests, then the changelog, and last what is generated."""
    text = reveal_controls(data.decode(errors="replace").replace("\r\n", "\n"))
    # Every line of a hunk begins with a sign, so no file's content can pose as a header.
    parts = re.split(r"(?m)^diff --git ", text)[1:]
    files = [_read_file(part.removesuffix("\n").split("\n")) for part in parts]
    tests = select_tests([file.path for file in files], report)
    files = [file._replace(is_test=file.path in tests) for file in files]
    return sorted(files, key=lambda f: (f.is_generated, is_changelog(f.path), f.is_test))


def reveal_controls(text: str) -> str:
    """A reviewer must see a control character, which could otherwise hide the code around it."""
    return _UNSEEN.sub(_reveal, text)


def _reveal(control: re.Match[str]) -> str:
    code = ord(control[0])
    return chr(0x2400 + code) if code < 32 else "\ufffd"


def _read_file(lines: list[str]) -> FileDiff:
    header, start = {}, 1
    while start < len(lines) and (found := _HEADER.match(lines[start])):
        header[found[1]], start = found[2], start + 1
    # Unless it is a rename, the first line is `a/X b/X`.
    path = old_path = _unquote(lines[0][len(lines[0]) // 2 + 1 :]).removeprefix("b/")
    if "rename from" in header and "rename to" in header:
        old_path, path = _unquote(header["rename from"]), _unquote(header["rename to"])
    rows = list(_read_rows(lines[start:]))
    kinds = [row.kind for row in rows]
    counts = kinds.count(Kind.ADDED), kinds.count(Kind.REMOVED)
    last = max((max(row.old, row.new) for row in rows), default=0)
    # Only a mark that was there before counts, or a change could fold itself out of sight.
    is_marked = any(0 < row.old < 6 and _GENERATED_MARK.match(row.text) for row in rows[:9])
    is_generated = is_marked or bool(_GENERATED.search(path))
    status = _describe_status(header, has_rows=bool(rows))
    return FileDiff(path, old_path, status, rows, *counts, last, is_generated)


def _unquote(name: str) -> str:
    if name.startswith('"'):
        octets = name[1:-1].encode().decode("unicode_escape", errors="replace")
        name = octets.encode("latin-1", errors="replace").decode(errors="backslashreplace")
    return re.sub(rf"{_UNSEEN.pattern}|[\t\n]", _reveal, name)


def _describe_status(header: dict[str, str], *, has_rows: bool) -> str:
    words = []
    if mode := header.get("new file mode") or header.get("deleted file mode"):
        words += ["new" if "new file mode" in header else "deleted", _MODES.get(mode, "")]
        words.append("" if has_rows or "Binary files" in header else "empty")
    if "rename to" in header:
        words.append("renamed")
    if mode := header.get("new mode"):
        words.append("now executable" if mode == "100755" else "no longer executable")
    if "Binary files" in header:
        words.append("binary")
    return ", ".join(filter(None, words))


def _read_rows(lines: list[str]) -> Iterator[Row]:
    old = new = 0
    in_hunk = False
    for line in lines:
        if in_hunk and (kind := _SIGNS.get(line[:1] or " ")):
            is_old, is_new = kind is not Kind.ADDED, kind is not Kind.REMOVED
            yield Row(kind, line, old * is_old, new * is_new)
            old, new = old + is_old, new + is_new
        elif hunk := _HUNK.match(line):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            yield Row(Kind.HUNK, line)
        else:
            yield Row(Kind.REMARK, line)
