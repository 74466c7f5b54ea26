"""Finds the commit message that follows `COMMIT:` in an agent's reply, in any usual markup."""

import re
import textwrap

from wrought_tui.text import join_paragraphs, strip_controls

_MARK = re.compile(
    r"(?P<quote>[ \t>]*)[*_#` -]*(?:COMMIT|(?i:commit message))[*_`]*"
    r"(?::(?:[*_]{1,2}(?=\s|$)|`(?=\s|$))?|\s*$)(?P<rest>.*)"
)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")
_END = re.compile(
    r"[\s>*_#`-]*(?:NEEDS OPERATOR|Hypothesis)[*_`]*:|(?:-{3,}|\*{3,}|_{3,})\s*$"
    r"|(?:Let me know|Would you like|Do you want|Want me to|Shall I)\b"
)
_LABEL = r"(?i)^[*_]*{}[*_]*:[*_]*\s*"
_NO_MESSAGE = r"(?i)<.*>|\W*(?:none|n/a|same(?: as .*)?|unchanged|as (?:before|above))?\W*"


def split_proposal(reply: str) -> tuple[str, str]:
    """Return the rest of the reply, and its last commit message or ""."""
    lines = strip_controls(reply.replace("\r\n", "\n").replace("\r", "\n")).split("\n")
    rest: list[str] = []
    message, fence, index = "", "", 0
    while index < len(lines):
        line, index = lines[index], index + 1
        if not (mark := _MARK.fullmatch(line)):
            if found := _FENCE.fullmatch(line):
                fence = "" if fence else found[1]
            rest.append(line)
            continue
        following = [mark["rest"], *lines[index:]]
        if ">" in mark["quote"]:
            following = [re.sub(r"^\s*> ?", "", text) for text in following]
        taken, count = _take_message(following, fence)
        if fence and rest and _FENCE.fullmatch(rest[-1]):
            rest.pop()
        message, fence, index = _tidy(taken) or message, "", index + count - 1
    return "\n".join(rest).strip(), message


def _take_message(lines: list[str], outer: str) -> tuple[list[str], int]:
    """Return the message's lines, and how many lines it took up with its fence."""
    taken: list[str] = []
    in_code = False
    for index, line in enumerate(lines):
        if found := _FENCE.fullmatch(line):
            if not (outer or any(map(str.strip, taken))):
                outer = found[1]
                continue
            if outer and not in_code and found[1].startswith(outer) and not found[2].strip():
                return taken, index + 1
            in_code = not in_code
        elif index and not in_code and (_END.match(line) or _MARK.fullmatch(line)):
            return taken, index
        taken.append(line)
    return taken, len(lines)


def _tidy(lines: list[str]) -> str:
    text = re.sub(_LABEL.format("(?:subject|title)"), "", "\n".join(lines).strip())
    subject, _, body = text.partition("\n")
    subject = subject.strip().removeprefix("> ")
    while found := re.fullmatch(r"(\*\*|[*`\"'])((?:(?!\1).)+)\1\.?", subject):
        subject = found[2].strip()
    for sign in ("**", "`"):  # It was opened before `COMMIT:`.
        subject = subject.removesuffix(sign) if subject.count(sign) % 2 else subject
    if re.fullmatch(_NO_MESSAGE, subject):
        return ""
    if all(line.startswith(">") for line in body.strip().split("\n")):
        body = re.sub(r"(?m)^> ?", "", body)
    # A body that is indented as a whole is no code.
    body = re.sub(_LABEL.format("body"), "", textwrap.dedent(body).strip("\n"))
    return join_paragraphs(subject, body)
