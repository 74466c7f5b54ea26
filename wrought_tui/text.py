"""Untrusted text, shortened and rid of what a terminal would act on."""

import re

CUT_MARK = "[… cut …]"
_ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # colour and cursor movement
    r"|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # title, link, clipboard
    r"|\x1b[()][0-9A-Z]"
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def strip_escapes(text: str) -> str:
    return _ESCAPES.sub("", text)


def strip_controls(text: str) -> str:
    """Remove escape sequences, surrogates, and control characters other than tab and newline."""
    if text.replace("\n", "").isprintable():  # Several times faster than the patterns.
        return text
    return _CONTROLS.sub("", strip_escapes(text)).encode(errors="replace").decode()


def clip(text: str, limit: int) -> str:
    """Cut the text to `limit` characters, keeping both ends and marking the cut."""
    if len(text) <= limit:
        return text
    notice = f"\n{CUT_MARK}\n"
    tail = (limit - len(notice)) // 3
    return text[: limit - len(notice) - tail] + notice + text[len(text) - tail :]


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(strip_controls(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def pluralize(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def join_names(names: tuple[str, ...] | list[str], most: int = 8) -> str:
    shown = ", ".join(one_line(name, 120) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def join_paragraphs(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())


def to_sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:].rstrip('.')}."
