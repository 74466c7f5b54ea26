"""An investigation's request, hypothesis and conclusion."""

import re

from wrought_tui.loop.citations import CONCLUSION
from wrought_tui.text import clip, strip_controls

MAX_HYPOTHESIS = 2000
_NEARBY = 200
_HEADING = re.compile(r" {0,3}(#{1,6})\s")
_HYPOTHESIS = re.compile(
    r"[^\w>\"“`]{0,12}+(?:\d{1,2}[.)][\s*_]{1,4})?_{0,2}"
    r"(?:(?:my|current|working|revised|updated|new|final|leading|the|likely|root[ -]cause) ){0,2}"
    r"(?:hypothesis|root[ -]cause(?: analysis)?)(?: #?\d{1,2})?(?: \([^)]{0,60}\))?[\s*_#]{0,8}+"
    r"(?:$|(?::|[—–]|-\s)(?:[*_]{1,3}(?=\s|$))?)",
    re.IGNORECASE,
)
_NEXT_LABEL = re.compile(
    r"[\s>+-]*+(?:\* )?(?:\*\*[^*]{1,40}(?::\*\*|\*\*(?::|\s*$))"
    r"|(?:state|evidence|citations|sources|next steps?|previous verification result):)",
    re.IGNORECASE,
)
_NOTHING_YET = re.compile(
    r"\W*(?:(?:none|unknown|tbd|todo|n/a|pending|not known|no hypothesis)(?: yet)?\W*)?",
    re.IGNORECASE,
)
_HAVE_ENOUGH = r"\s{1,4}".join(CONCLUSION.split()[1:]).replace(
    "findings", r"(?:(?:the|my|these|our)\s{1,4})?findings"
)
_CONCLUSION_LINE = re.compile(rf"^[*_]*I {_HAVE_ENOUGH}[.!*_]*$", re.IGNORECASE | re.MULTILINE)
_CONCLUSION_OR_DENIAL = re.compile(
    r"(?<![^\W_])I\s{1,4}(?P<denied>(?:do not|don['’]t|no longer)\s(?:yet\s)?)?"
    + _HAVE_ENOUGH
    + r"(?![^\W_])",
    re.IGNORECASE,
)
_NEW_CLAUSE = re.compile(r"[.!?;][*_\"”)]*\s|\n\s*\n|\n\s*[-*#]|[—–]|\bso\b|\bbut\b|, and\b")
_NOT_MEANT_BEFORE = re.compile(
    r"n['’]t\b|\b(?:not|never|cannot|doubt|unsure|false|untrue|wish|hope|if|whether|when|once"
    r"|until|unless|before|after|as soon as|maybe|perhaps|probably|say|says|said|saying|write"
    r"|claim|state|declare|phrase|sentence|words|asks?|wants?)\b",
    re.IGNORECASE,
)
_NOT_MEANT_AFTER = re.compile(
    r"[\s*_,(—–-]*(?:\?|(?:only )?(?:if|once|when|after|unless)\b|not\b|is\b|would\b)",
    re.IGNORECASE,
)
_CODE_BLOCK = re.compile(r"^ {0,8}(```|~~~).*?(?:^ {0,8}\1|\Z)", re.DOTALL | re.MULTILINE)
_COOK_MODE = re.compile(r"\bin\s{1,4}[\"'`*_]{0,2}cook[\s-]{1,4}mode(?![^\W_])", re.IGNORECASE)
_REFUSAL = re.compile(r"(?:n['’]t|\bnot|\bnever)\s(?:investigate\b[^.,;]*)?$", re.IGNORECASE)


def is_cook_request(prompt: str) -> bool:
    """Return whether the prompt says to investigate "in cook mode"."""
    mode = _COOK_MODE.search(prompt)
    if not mode or not re.search(r"\binvestigat", prompt, re.IGNORECASE):
        return False
    return not _REFUSAL.search(prompt[max(0, mode.start() - _NEARBY) : mode.start()])


def find_hypothesis(text: str) -> str:
    """Return the text under the last Hypothesis or Root cause heading or label that has any."""
    lines = text.splitlines()
    end = len(lines)
    for number in reversed(range(len(lines))):
        if label := _HYPOTHESIS.match(lines[number]):
            body = _read_section(lines[number], label.end(), lines[number + 1 : end])
            body = _CONCLUSION_LINE.sub("", body).strip()
            if not _NOTHING_YET.fullmatch(body[:_NEARBY]):
                return clip(strip_controls(body[: MAX_HYPOTHESIS * 10]), MAX_HYPOTHESIS)
            end = number
    return ""


def _read_section(first: str, start: int, following: list[str]) -> str:
    """Return a heading's text up to the next heading or label, or a label's one paragraph."""
    own_heading = _HEADING.match(first)
    body = [rest] if (rest := first[start:].strip()) else []
    for line in following:
        if heading := _HEADING.match(line):
            if body or not own_heading or len(heading[1]) <= len(own_heading[1]):
                break
        elif _NEXT_LABEL.match(line) and (body or not own_heading):
            break
        elif re.fullmatch(r"[\s=-]*", line):
            if body and not own_heading:
                break
            if not body or line.strip():
                continue
        body.append(line)
    return "\n".join(body).strip()


def has_concluded(replies: list[str]) -> bool:
    """Return whether the agent said the closing sentence as its own, and didn't retract it."""
    for reply in reversed(replies):
        text = _CODE_BLOCK.sub("", reply)
        for said in reversed(list(_CONCLUSION_OR_DENIAL.finditer(text))):
            if said["denied"]:
                return False
            before = text[max(0, said.start() - _NEARBY) : said.start()]
            if _is_meant(before, text[said.end() : said.end() + _NEARBY]):
                return True
    return False


def _is_meant(before: str, after: str) -> bool:
    line = before.rpartition("\n")[2]
    quoted = (
        line.lstrip().startswith(">")
        or line.rstrip("*_").endswith(("'", "‘", "«"))
        or any(line.count(mark) % 2 for mark in ('"', "`", "~~"))
        or line.count("“") > line.count("”")
    )
    # A sentence that opens its line stands alone, unless the line above leads into it.
    stands_alone = not line.strip("*_#- ") and not re.search(r"(?::|\b(?:think|that))\s*$", before)
    clause = "" if stands_alone else _NEW_CLAUSE.split(before.rstrip("*_\n"))[-1]
    rest_of_line = after.partition("\n")[0]
    return not (quoted or _NOT_MEANT_BEFORE.search(clause) or _NOT_MEANT_AFTER.match(rest_of_line))
