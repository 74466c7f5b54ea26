"""Reading files that people edit, and writing files so that they survive a crash."""

import json
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from wrought_tui.errors import UserError

MAX_FILE_BYTES = 10_000_000


class BadFile(UserError):
    def __init__(self, problem: str, path: Path) -> None:
        super().__init__(f"{path} {problem}.")
        self.problem = problem


def open_without_waiting(path: Path) -> BinaryIO:
    """Open the file for reading, without hanging if a pipe is in its place."""
    return open(path, "rb", opener=lambda name, how: os.open(name, how | os.O_NONBLOCK))


def open_no_link(name: str, flags: int) -> int:
    """An opener for a log in a folder where an agent could have put a link."""
    return os.open(name, flags | os.O_NOFOLLOW, 0o666)


def read_limited(path: Path) -> bytes | None:
    """Return the file's bytes, or None if it does not exist."""
    try:
        with open_without_waiting(path) as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise BadFile("is not a regular file. Move it away", path)
            if status.st_size > MAX_FILE_BYTES:
                raise BadFile("is larger than 10 MB. Shorten it or move it away", path)
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except IsADirectoryError:
        raise BadFile("is a folder, not a file. Move it away", path) from None
    except OSError as error:
        raise BadFile(f"can't be read: {error.strerror}. Check its permissions", path) from None


def decode(data: bytes, path: Path, errors: str = "strict") -> str:
    """Decode a file that a person has typed. Any other encoding would be a guess."""
    if b"\0" in data[:4]:  # UTF-16 can be valid UTF-8.
        raise BadFile("begins with NUL bytes, as UTF-16 does. Save it as UTF-8", path)
    try:
        return data.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        raise BadFile(f"{describe_bad_byte(error)}. Save it as UTF-8", path) from None


def describe_bad_byte(error: UnicodeDecodeError) -> str:
    line = len(error.object[: error.start + 1].splitlines())
    return f"has a byte in line {line} that is not {error.encoding.upper()}"


def read_text(path: Path) -> str:
    return decode(read_limited(path) or b"", path)


def read_foreign_text(path: Path) -> str:
    """Read source code or another tool's file, which may be in any encoding. Bad bytes show."""
    return (read_limited(path) or b"").decode("utf-8-sig", "replace")


def parse_json(data: bytes) -> object:
    """Parse JSON, or raise a `UserError` whose text is a clause such as "it is empty"."""
    if not data.strip():
        raise UserError("it is empty")
    try:
        # Not strict: a model may type a line break inside a string.
        return json.loads(data, strict=False)
    except json.JSONDecodeError as error:
        raise UserError(f"it is not valid JSON (line {error.lineno}: {error.msg})") from None
    except UnicodeDecodeError as error:
        raise UserError(f"it {describe_bad_byte(error)}. Save it as UTF-8") from None
    except (RecursionError, ValueError):
        raise UserError("it is not valid JSON") from None


def encode_json(data: object) -> bytes:
    from pydantic_core import PydanticSerializationError, to_json

    # With an indent, `json` is ten times slower. But only it can write a lone surrogate.
    with suppress(PydanticSerializationError):
        return to_json(data, indent=2) + b"\n"
    return (json.dumps(data, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def write_atomically(
    path: Path, data: bytes, *, mode: int | None = None, mtime_ns: int = 0, sync: bool = True
) -> None:
    """Write the whole file or leave it as it was. An existing file keeps its mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.is_file():
        mode = stat.S_IMODE(path.stat().st_mode)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            if mtime_ns:
                os.utime(draft, ns=(mtime_ns, mtime_ns))
            if sync:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
    if sync:
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    fd = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)


def remove_tree(path: Path) -> None:
    """Remove a file, a link or a folder, even with read-only folders in it, as Go makes them."""
    if os.path.islink(path) or not os.path.isdir(path):
        path.unlink(missing_ok=True)
        return
    for parent, folders, _ in os.walk(path):
        for folder in (os.path.join(parent, name) for name in folders):
            with suppress(OSError):
                if not os.path.islink(folder):
                    os.chmod(folder, 0o700)
    shutil.rmtree(path, ignore_errors=True)
