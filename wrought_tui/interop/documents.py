"""The project's own files: reports, plans and the lines that an agent cites."""

import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from wrought_tui.errors import UserError
from wrought_tui.git.work_files import is_ours
from wrought_tui.system.files import read_foreign_text, read_text
from wrought_tui.system.paths import state_folder, worktrees_folder
from wrought_tui.text import one_line

MAX_CITED_LINE_BYTES = 4000
MAX_SEARCHED_BYTES = 200_000_000
_DATE = re.compile(r"(?<!\d)(\d{4})-?(\d\d)-?(\d\d)(?:[_T -](\d\d)[:.-]?(\d\d)(\d\d)?)?(?!\d)")
_NOT_DOCUMENTS = re.compile(r"\.|(?:readme|index|_?template)\.md$", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_CODE_BLOCK = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}#{1,6}[^\S\n]+(.+)|^(\S.*)\n=+ *$", re.MULTILINE)
_KIND = re.compile(
    r"(?:root[ -]cause analysis|rca|(?:implementation )?plan|blueprint|investigation|design)"
    r"(?:\s*:|\s+[-–—]|$)",
    re.IGNORECASE,
)


def list_documents(root: Path, folder: str) -> list[Path]:
    """List the folder's Markdown files, newest first: by the date in the name, else by mtime."""
    try:
        paths = list((root / folder).iterdir())
    except OSError:
        return []
    named = (p for p in paths if p.suffix.lower() == ".md" and not _NOT_DOCUMENTS.match(p.name))
    return sorted(filter(os.path.isfile, named), key=_make_date_key, reverse=True)


def newest_document(root: Path, folder: str) -> Path | None:
    return next(iter(list_documents(root, folder)), None)


def _make_date_key(path: Path) -> tuple[float, float, str]:
    named = modified = path.stat().st_mtime
    if match := _DATE.search(path.name):
        year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
        with suppress(ValueError, OverflowError):
            named = datetime(year, month, day, hour, minute, second).timestamp()
    return named, modified, path.name


def document_title(path: Path) -> str:
    try:
        text = re.sub(r"\r\n?", "\n", read_text(path)[:20_000])
    except UserError:
        text = ""
    if heading := _HEADING.search(_CODE_BLOCK.sub("", _FRONT_MATTER.sub("", text))):
        title = one_line(heading[1] or heading[2], 400).replace("**", "").removesuffix(" #")
        kind = _KIND.match(title)
        if title := title[kind.end() if kind else 0 :].strip():
            return one_line(title, 120)
    name = one_line(re.sub(r"[_-]+", " ", _DATE.sub("", path.stem)), 120) or one_line(path.stem)
    return name[:1].upper() + name[1:]


def resolve_in_project(root: Path, path: str) -> Path | None:
    """Return the real location of `path`, or None if `..` or a link leads out of the project."""
    try:
        real = Path(os.path.realpath(root / path))
    except ValueError:
        return None
    return real if real.is_relative_to(os.path.realpath(root)) else None


def read_project_file(root: Path, path: str) -> str:
    """Return the file's text, or "" unless it is a readable file in the project."""
    real = resolve_in_project(root, path)
    try:
        return read_foreign_text(real) if real else ""
    except UserError:
        return ""


def read_cited_line(root: Path, path: str, n: int) -> str | None:
    """Return line `n`, counted from 1, or None if the file is shorter.

    Raises FileNotFoundError unless the file is the project's own. What we wrote is no evidence.
    """
    real = resolve_in_project(root, path)
    is_state = real and real.is_relative_to(state_folder().resolve())
    if (
        real is None
        or not os.path.isfile(real)
        or (is_state and not root.is_relative_to(worktrees_folder()))
    ):
        raise FileNotFoundError(path)
    relative = real.relative_to(os.path.realpath(root))
    # macOS opens Docs/Capsules as docs/capsules.
    if ".git" in relative.parts or is_ours(str(relative).lower()):
        raise FileNotFoundError(path)
    try:
        with real.open("rb") as file:
            found = n > 0 and _skip_lines(file, n - 1)
            line = file.readline(MAX_CITED_LINE_BYTES) if found else b""
    except OSError:
        raise FileNotFoundError(path) from None
    return line.decode("utf-8-sig", "replace").rstrip("\r\n") if line else None


def _skip_lines(file: BinaryIO, count: int) -> bool:
    while count:
        block = file.read(1 << 16)
        if not block or file.tell() > MAX_SEARCHED_BYTES:
            return False
        if (ends := block.count(b"\n")) >= count:
            file.seek(-len(block.split(b"\n", count)[-1]), os.SEEK_CUR)
            return True
        count -= ends
    return True
