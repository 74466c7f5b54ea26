"""The `.wrought` file: one `key=value` per line. We read four keys and never write it."""

import os
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.loop.model import MAX_ITERATIONS
from wrought_tui.system.files import read_text
from wrought_tui.text import one_line

_QUOTES = "\"'`“”‘’"
_SETTING = re.compile(rf"(?:export\s+)?[{_QUOTES}]?(\w+)[{_QUOTES}]?\s*[=:](.*)")
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
_WHOLE_NUMBER = re.compile(r"\+?(\d{1,9})(?:\.0{1,2})?")
# Three decimals are refused: 1.200 is twelve hundred in much of the world.
_DURATION = re.compile(r"\+?(\d{1,9}(?:\.\d{1,2})?)\s*([a-z]*)")
_SECONDS_PER_UNIT = {
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hour", "hours"), 3600),
}


class DotWrought(NamedTuple):
    max_loops: int | None = None
    timeout: float | None = None
    """In seconds."""
    verifier_type: str = "none"
    test_path: str = "tests/"


class _Setting(NamedTuple):
    value: str
    origin: str

    def refused(self, expected: str) -> UserError:
        return UserError(f'{self.origin} is "{one_line(self.value, 40)}". Change it to {expected}.')


def read_dot_wrought(root: Path) -> DotWrought:
    """The project's settings. Without the file or a key, the defaults of `DotWrought`."""
    settings = _settings(root / ".wrought")
    marker = DotWrought()
    if setting := settings.get("verifier_max_loops"):
        marker = marker._replace(max_loops=_loops(setting))
    if setting := settings.get("verifier_timeout"):
        marker = marker._replace(timeout=_seconds(setting))
    if setting := settings.get("verifier_type"):
        marker = marker._replace(verifier_type=_keyword(setting))
    if setting := settings.get("verifier_test_path"):
        marker = marker._replace(test_path=one_line(setting.value))
    return marker


def _settings(path: Path) -> dict[str, _Setting]:
    text = "" if os.path.isdir(path) else read_text(path) or ""
    if "\0" in text:
        raise UserError(f"{path} is not readable text. Save it as UTF-8.")
    settings = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", _INVISIBLE.sub("", text)), start=1):
        if match := _SETTING.fullmatch(line.strip()):
            key = match[1].lower()
            settings[key] = _Setting(_unwrapped(match[2]), f"{path}, line {number}: {key}")
    return {
        key: found for key, found in settings.items() if found.value.lower() not in ("", "none")
    }


def _unwrapped(value: str) -> str:
    if quoted := re.match(rf"\s*[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]\s*(?:[#;]|$)", value):
        return quoted[1].strip()
    return re.split(r"\s[#;]", value, maxsplit=1)[0].strip()


def _keyword(setting: _Setting) -> str:
    return one_line(unicodedata.normalize("NFKC", setting.value)).lower().removesuffix(".")


def _loops(setting: _Setting) -> int:
    match = _WHOLE_NUMBER.fullmatch(_keyword(setting))
    if not match or not 1 <= int(match[1]) <= MAX_ITERATIONS:
        raise setting.refused(f"a whole number from 1 to {MAX_ITERATIONS}")
    return int(match[1])


def _seconds(setting: _Setting) -> float:
    match = _DURATION.fullmatch(_keyword(setting))
    if not match or match[2] not in _SECONDS_PER_UNIT or not float(match[1]):
        raise setting.refused("a number of seconds above 0, such as 300")
    return float(match[1]) * _SECONDS_PER_UNIT[match[2]]
