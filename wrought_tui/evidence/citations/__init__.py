"""How far an investigation has come: its hypothesis, and a verdict on each citation."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from wrought_tui.evidence.citations.prose import concluded, cook_request, hypothesis_in
from wrought_tui.evidence.citations.references import Reference, references
from wrought_tui.evidence.citations.sources import Sources
from wrought_tui.loop.findings import Citation, CitationReport, Conversation
from wrought_tui.text import clip, one_line

__all__ = ["assess", "cook_request", "hypothesis_in"]

MAX_REPLY_CHARACTERS = 200_000
MAX_CHECKED = 100
MAX_KEPT = 40
_BEST_FIRST = ("valid", "unchecked", "invalid")


class _Checked(NamedTuple):
    reference: Reference
    citation: Citation


def assess(
    conversation: Conversation,
    subject: str,
    *,
    read_line: Callable[[str, int], str | None],
    commit_subject: Callable[[str], str | None],
) -> CitationReport:
    replies = [clip(reply, MAX_REPLY_CHARACTERS) for reply in conversation.replies]
    judge = _Judge(conversation, subject, read_line, commit_subject)
    checked = [found for reference in _to_check(replies) if (found := judge.check(reference))]
    return CitationReport(
        hypothesis=next(filter(None, map(hypothesis_in, reversed(replies))), ""),
        citations=tuple(citation for _, citation in _without_repeats(checked)[:MAX_KEPT]),
        concluded=concluded(replies),
    )


def _to_check(replies: list[str]) -> list[Reference]:
    """The newest reply's first, so that a correction is never past the cap."""
    found = dict.fromkeys(
        reference for reply in reversed(replies) for reference in references(reply)
    )
    chosen = set(sorted(found, key=lambda reference: reference.doubtful)[:MAX_CHECKED])
    return [reference for reference in found if reference in chosen]


class _Judge:
    def __init__(
        self,
        conversation: Conversation,
        subject: str,
        read_line: Callable[[str, int], str | None],
        commit_subject: Callable[[str], str | None],
    ) -> None:
        self._sources = Sources(conversation)
        self._tools_known = conversation.tool_calls is not None
        subject = clip(subject, MAX_REPLY_CHARACTERS)
        # In upper case too, since people type proj-12 for PROJ-12.
        named = [*references(subject), *references(subject.upper())]
        self._subject = {_identity(found) for found in named if found.kind in ("ticket", "url")}
        self._read_line = read_line
        self._commit_subject = commit_subject

    def check(self, reference: Reference) -> _Checked | None:
        """None for what turns out not to be a citation at all."""
        if reference.kind == "file":
            reference, holds, detail = self._file(reference)
        elif reference.kind == "commit":
            title = self._commit_subject(reference.text)
            holds, detail = title is not None, "no such commit" if title is None else title
        else:
            holds, detail = self._sourced(reference)
        if reference.doubtful and not holds:
            return None
        if reference.hedged:
            holds, detail = False, "offered as a guess: check it, then state it plainly"
        citation = Citation(
            text=one_line(reference.shown, 300),
            kind=reference.kind,
            verdict="unchecked" if holds is None else "valid" if holds else "invalid",
            detail=one_line(detail),
        )
        return _Checked(reference, citation)

    def _file(self, reference: Reference) -> tuple[Reference, bool | None, str]:
        for path in dict.fromkeys(filter(None, (reference.wider_path, reference.text))):
            path = posixpath.normpath(path)
            try:
                lines = [self._read_line(path, n) if n else None for n in reference.lines]
            except FileNotFoundError:
                continue
            reference = reference._replace(text=path, doubtful=False)
            if None in lines:
                return (
                    reference,
                    False,
                    f"the file has no line {reference.lines[lines.index(None)]}",
                )
            return reference, True, lines[0] or ""
        return (
            reference,
            False,
            "no such file in the project: give its path from the project's root",
        )

    def _sourced(self, reference: Reference) -> tuple[bool | None, str]:
        if _identity(reference) in self._subject:
            return False, "the subject itself is no evidence"
        if self._sources.in_prompt(reference):
            return True, "in the user's prompt"
        if not self._tools_known:
            return None, "tool results can't be read in this session"
        if self._sources.in_tool_result(reference):
            return True, "in a tool's result"
        return False, "in no prompt or tool result (an echo of your own input is no source)"


def _without_repeats(checked: list[_Checked]) -> list[_Checked]:
    kept: list[_Checked] = []
    for candidate in sorted(checked, key=lambda found: _BEST_FIRST.index(found.citation.verdict)):
        if not any(_repeats(candidate, earlier) for earlier in kept):
            kept.append(candidate)
    return kept


def _repeats(candidate: _Checked, earlier: _Checked) -> bool:
    one, other = candidate.reference, earlier.reference
    if set(one.counts) & set(other.counts):
        return True
    if _identity(one) != _identity(other):
        return False
    if one.kind != "file":
        return True
    shorter, longer = sorted((one.text.lower(), other.text.lower()), key=len)
    if shorter == longer or candidate.citation.verdict != "valid":
        return f"/{longer}".endswith(f"/{shorter}")
    # Both exist. They are one file if one spelling starts outside the project and the lines agree.
    same_line = candidate.citation.detail == earlier.citation.detail
    from_outside = longer.startswith(("/", "../"))
    return same_line and from_outside and longer.endswith("/" + shorter.lstrip("./"))


def _identity(reference: Reference) -> str:
    """Equal for two spellings of one thing. For a file, only a first sign of that."""
    text = reference.text
    if reference.kind == "file":
        return f"{posixpath.basename(text).lower()}:{reference.lines[0]}"
    if reference.kind == "commit":
        return text[:7]
    if reference.kind == "test":
        return text.rpartition("::")[2]
    if reference.kind == "url":
        address = text.partition("://")[2].partition("#")[0].rstrip("/")
        # A ticket's page is that ticket.
        if ticket := re.search(r"/([A-Z][A-Z0-9]+-\d+)(?:[/?]|$)|/(?:issues|pull)/(\d+)$", address):
            return ticket[1] or f"#{ticket[2]}"
        return address.lower()
    return text
