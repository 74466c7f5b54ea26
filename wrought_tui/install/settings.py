"""A client's settings file, written back in its owner's style."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from wrought_tui.clients.fields import strip_comments
from wrought_tui.errors import UserError
from wrought_tui.system import files


class SettingsFile(NamedTuple):
    path: Path
    original: bytes | None
    """None if the file does not exist."""
    fields: dict[str, Any]

    @classmethod
    def read(cls, path: Path, *, comments: bool = False) -> "SettingsFile":
        return cls.parse(path, files.read_limited(path), comments=comments)

    @classmethod
    def parse(cls, path: Path, original: bytes | None, *, comments: bool = False) -> "SettingsFile":
        data = original or b""
        if comments:
            data = strip_comments(data)
        try:
            fields = json.loads(data)
        except json.JSONDecodeError as error:
            if not error.doc.strip():
                return cls(path, original, {})
            cause = "a comment" if error.doc.startswith(("//", "/*"), error.pos) else error.msg
            raise UserError(
                f"{path}, line {error.lineno}, column {error.colno}: not valid JSON ({cause}). "
                "The file was left untouched. Mend that line and try again."
            ) from None
        except UnicodeDecodeError as error:
            raise UserError(f"{path} {files.describe_bad_byte(error)}. Save it as UTF-8.") from None
        except (ValueError, RecursionError):
            raise UserError(f"{path} is too deep or too large to be settings. Mend it.") from None
        _check_shape(path, fields)
        return cls(path, original, fields)

    def save(self, fields: dict[str, Any]) -> None:
        if fields == self.fields:
            return
        before = (self.original or b"").decode(errors="replace")
        indent = re.search(r'^([ \t]+)"', before, re.MULTILINE)
        text = json.dumps(fields, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        if "\r\n" in before:
            text = text.replace("\n", "\r\n")
        self.write(text.encode(errors="backslashreplace"))

    def write(self, data: bytes | None) -> None:
        # Settings are often a link into a dotfiles repository, and must stay one.
        path = self.path.resolve()
        if data is None:
            path.unlink(missing_ok=True)
        else:
            files.write_atomically(path, data)


def _check_shape(path: Path, fields: object) -> None:
    def make_error(what: str, kind: str) -> UserError:
        return UserError(f"{path}: {what} must be {kind}. The file was left untouched. Mend it.")

    if not isinstance(fields, dict):
        raise make_error("the whole file", "a JSON object")
    for key in ("hooks", "env"):
        if not isinstance(fields.get(key) or {}, dict):
            raise make_error(f'"{key}"', "an object")
    for event, groups in (fields.get("hooks") or {}).items():
        # Events are capitalised. Gemini keeps switches beside them.
        if event[:1].isupper() and not isinstance(groups or [], list):
            raise make_error(f'"hooks.{event}"', "a list")
