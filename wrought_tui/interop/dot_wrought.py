"""`.wrought` has one `key=value` per line. Four of its keys concern us."""

import os
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.loop.fields import MAX_ITERATIONS
from wrought_tui.system.files import read_text
from wrought_tui.text import one_line

_QUOTES = "\"'`“”‘’"
_SETTING = re.compile(rf"(?:export\s+)?[{_QUOTES}]?(\w+)[{_QUOTES}]?\s*[=:](.*)")
_INVISIBLE = re.compile("[\0\ufeff\u200b\x1a]")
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
    """The timeout is in seconds."""
    verifier_type: str = "none"
    test_path: str = "tests/"


class _Setting(NamedTuple):
    value: str
    origin: str

    def make_error(self, expected: str) -> UserError:
        return UserError(f'{self.origin} is "{one_line(self.value, 40)}". Change it to {expected}.')


def read_dot_wrought(root: Path) -> DotWrought:
    """Return the project's settings, with the default for each one that is missing."""
    settings = _read_settings(root / ".wrought")
    result = DotWrought()
    if setting := settings.get("verifier_max_loops"):
        result = result._replace(max_loops=_parse_loops(setting))
    if setting := settings.get("verifier_timeout"):
        result = result._replace(timeout=_parse_seconds(setting))
    if setting := settings.get("verifier_type"):
        result = result._replace(verifier_type=_normalize(setting))
    if setting := settings.get("verifier_test_path"):
        result = result._replace(test_path=one_line(setting.value))
    return result


def _read_settings(path: Path) -> dict[str, _Setting]:
    text = "" if os.path.isdir(path) else read_text(path)
    settings = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", _INVISIBLE.sub("", text)), start=1):
        if match := _SETTING.fullmatch(line.strip()):
            key = match[1].lower()
            settings[key] = _Setting(_unquote(match[2]), f"{path}, line {number}: {key}")
    return {key: s for key, s in settings.items() if s.value.lower() not in ("", "none")}


def _unquote(value: str) -> str:
    if quoted := re.match(rf"\s*[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]\s*(?:[#;]|$)", value):
        return quoted[1].strip()
    return re.split(r"\s[#;]", value, maxsplit=1)[0].strip()


def _normalize(setting: _Setting) -> str:
    return one_line(unicodedata.normalize("NFKC", setting.value)).lower().removesuffix(".")


def _parse_loops(setting: _Setting) -> int:
    match = _WHOLE_NUMBER.fullmatch(_normalize(setting))
    if not match or not 1 <= int(match[1]) <= MAX_ITERATIONS:
        raise setting.make_error(f"a whole number from 1 to {MAX_ITERATIONS}")
    return int(match[1])


def _parse_seconds(setting: _Setting) -> float:
    match = _DURATION.fullmatch(_normalize(setting))
    if not match or match[2] not in _SECONDS_PER_UNIT or not float(match[1]):
        raise setting.make_error("a number of seconds above 0, such as 300")
    return float(match[1]) * _SECONDS_PER_UNIT[match[2]]
