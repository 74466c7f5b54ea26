"""Git's patch as the rows of a review. Laying it out is slow, so belongs in a thread."""

import re
import textwrap
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from wrought_tui.dashboard.model.changes import ChangedFile, select_tests
from wrought_tui.loop.proof import ProofReport

_NOTE_WIDTH = 64
"""A doubt is wrapped so that it can be read whole in 80 columns."""
_HUNK = re.compile(r"@@ -(\d{1,9})\S* \+(\d{1,9})")
_NAMED_LINE = re.compile(r"(.+?):(\d{1,9}) (.+)")
_HEADER = re.compile(r"index |--- |\+\+\+ |new file mode 100644|deleted file mode ")
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Kind(IntEnum):
    REMARK = 0
    FILE = 1
    HUNK = 2
    KEPT = 3
    ADDED = 4
    REMOVED = 5
    DOUBT = 6


CODE = (Kind.KEPT, Kind.ADDED, Kind.REMOVED)
_SIGNS = {" ": Kind.KEPT, "+": Kind.ADDED, "-": Kind.REMOVED}


class PatchRow(NamedTuple):
    kind: Kind
    text: str = ""
    old: int = 0
    new: int = 0
    """A line's number is 0 on the side where it doesn't exist."""


class Patch:
    """A Patch describes the rows of a text, which is kept in a file. Places are row numbers."""

    def __init__(self) -> None:
        self.kinds = bytearray()
        self.old_numbers, self.new_numbers = array("I"), array("I")
        self.offsets = array("Q", [0])
        self.last_number = 0
        self.files: list[ChangedFile] = []
        self.file_rows: list[int] = []
        self.hunk_rows: list[int] = []
        self.doubted_rows: list[int] = []

    def add(self, file: ChangedFile, rows: list[PatchRow], doubts: dict[int, list[str]]) -> bytes:
        """Add the rows, each with any doubts below it, and return their text."""
        self.files.append(file)
        laid_out = [PatchRow(Kind.REMARK)] if self.kinds else []
        for number, row in enumerate(rows):
            place = len(self.kinds) + len(laid_out)
            laid_out.append(row)
            if row.kind is Kind.FILE:
                self.file_rows.append(place)
            elif row.kind is Kind.HUNK:
                self.hunk_rows.append(place)
            if number in doubts:
                self.doubted_rows.append(place)
                laid_out += [note for doubt in doubts[number] for note in _wrap_doubt(doubt)]
        kinds, texts, old_numbers, new_numbers = zip(*laid_out, strict=True)
        self.kinds.extend(kinds)
        self.old_numbers.extend(old_numbers)
        self.new_numbers.extend(new_numbers)
        self.last_number = max(self.last_number, max(old_numbers), max(new_numbers))
        lines = [f"{text}\n".encode(errors="replace") for text in texts]
        self.offsets.extend(accumulate(map(len, lines), initial=self.offsets.pop()))
        return b"".join(lines)


def lay_out(data: bytes, report: ProofReport, doubts: Sequence[str]) -> tuple[Patch, bytes]:
    """Return the patch and its text. Each doubt stands below the line or file that it names."""
    text = _UNSEEN.sub(_reveal, data.decode(errors="replace").replace("\r\n", "\n"))
    sections = [part.removesuffix("\n").split("\n") for part in _split_files(text)]
    paths = [_read_path(lines[0]) for lines in sections]
    tests, named = select_tests(paths, report), _sort_doubts(doubts, paths)
    patch, pieces = Patch(), []
    for path, lines in zip(paths, sections, strict=True):
        rows = [PatchRow(Kind.FILE, path + _describe_status(lines)), *_read_rows(lines[1:])]
        kinds = [row.kind for row in rows]
        file = ChangedFile(path, path in tests, kinds.count(Kind.ADDED), kinds.count(Kind.REMOVED))
        notes = defaultdict(list)
        for doubt in named.pop(path, ()):
            place, note = _place_doubt(doubt, path, rows)
            notes[place].append(note)
        pieces.append(patch.add(file, rows, notes))
    return patch, b"".join(pieces)


def _reveal(control: re.Match[str]) -> str:
    """A reviewer must see a control character, which could otherwise hide the code around it."""
    code = ord(control[0])
    return chr(0x2400 + code) if code < 32 else "\ufffd"


def _split_files(text: str) -> list[str]:
    # Every line of a hunk begins with a sign, so no file's content can pose as a header.
    return re.split(r"(?m)^diff --git ", text)[1:]


def _read_path(names: str) -> str:
    """Return X from `a/X b/X`. Checkpoints are compared without renames, so both are the same."""
    name = names[len(names) // 2 + 1 :]
    if name.startswith('"'):
        octets = name[1:-1].encode().decode("unicode_escape", errors="replace")
        name = octets.encode("latin-1", errors="replace").decode(errors="backslashreplace")
    return re.sub(rf"{_UNSEEN.pattern}|[\t\n]", _reveal, name.removeprefix("b/"))


def _describe_status(lines: list[str]) -> str:
    word, is_whole_file, _ = "".join(lines[1:2]).partition(" file mode ")
    return f" ({word})" if is_whole_file else ""


def _read_rows(lines: list[str]) -> Iterator[PatchRow]:
    old = new = 0
    in_hunk = False
    for line in lines:
        if in_hunk and (kind := _SIGNS.get(line[:1] or " ")):
            is_old, is_new = kind is not Kind.ADDED, kind is not Kind.REMOVED
            yield PatchRow(kind, line, old * is_old, new * is_new)
            old, new = old + is_old, new + is_new
        elif hunk := _HUNK.match(line):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            yield PatchRow(Kind.HUNK, line)
        elif not _HEADER.match(line):
            yield PatchRow(Kind.REMARK, line)


def _sort_doubts(doubts: Sequence[str], paths: list[str]) -> dict[str, list[str]]:
    """Give each doubt to the first file that it names."""
    named = defaultdict(list)
    for doubt in doubts:
        mentions = (
            (mention.start(), -len(path), path)
            for path in paths
            if path in doubt
            and (mention := re.search(rf"(?<![\w./-]){re.escape(path)}(?!\.?[\w/-])", doubt))
        )
        if first := min(mentions, default=None):
            named[first[2]].append(doubt)
    return named


def _place_doubt(doubt: str, path: str, rows: list[PatchRow]) -> tuple[int, str]:
    """Return the row that a doubt is about, and what to say there. Row 0 is the file's name."""
    if found := _NAMED_LINE.fullmatch(doubt):
        number, what = int(found[2]), found[3]
        # The scan finds a changed assertion in the old file, and all else in the new one.
        is_old = what.startswith("changes ")
        for place, row in enumerate(rows if found[1] == path and number else ()):
            if (row.old if is_old else row.new) == number:
                return place, what
    return 0, doubt


def _wrap_doubt(doubt: str) -> list[PatchRow]:
    lines = textwrap.wrap(
        _UNSEEN.sub(_reveal, doubt),
        _NOTE_WIDTH,
        initial_indent="↑ Doubt: ",
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [PatchRow(Kind.DOUBT, line) for line in lines]
