"""An investigation's hypothesis, and a verdict on each citation."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from wrought_tui.evidence.citations.prose import find_hypothesis, has_concluded, is_cook_request
from wrought_tui.evidence.citations.references import Reference, find_references
from wrought_tui.evidence.citations.sources import Sources
from wrought_tui.loop.citations import Citation, CitationReport, Conversation
from wrought_tui.text import clip, one_line

__all__ = ["assess", "find_hypothesis", "is_cook_request"]

MAX_REPLY_CHARACTERS = 200_000
MAX_CHECKED = 100
MAX_KEPT = 40
_BEST_FIRST = ("valid", "unchecked", "invalid")
_ReadLine = Callable[[str, int], str | None]
_ReadCommit = Callable[[str], str | None]


class _CheckedReference(NamedTuple):
    reference: Reference
    citation: Citation


def assess(
    conversation: Conversation, subject: str, *, read_line: _ReadLine, commit_subject: _ReadCommit
) -> CitationReport:
    replies = [clip(reply, MAX_REPLY_CHARACTERS) for reply in conversation.replies]
    checker = _CitationChecker(conversation, subject, read_line, commit_subject)
    checked = list(filter(None, map(checker.check, _select_references(replies))))
    return CitationReport(
        hypothesis=next(filter(None, map(find_hypothesis, reversed(replies))), ""),
        citations=tuple(citation for _, citation in _drop_repeats(checked)[:MAX_KEPT]),
        concluded=has_concluded(replies),
    )


def _select_references(replies: list[str]) -> list[Reference]:
    """Select references from the newest reply first, so that the cap never drops a correction."""
    found = dict.fromkeys(
        reference for reply in reversed(replies) for reference in find_references(reply)
    )
    chosen = set(sorted(found, key=lambda reference: reference.doubtful)[:MAX_CHECKED])
    return [reference for reference in found if reference in chosen]


class _CitationChecker:
    def __init__(
        self, talk: Conversation, subject: str, read_line: _ReadLine, commit_subject: _ReadCommit
    ) -> None:
        self._sources = Sources(talk)
        self._tools_known = talk.tool_calls is not None
        subject = clip(subject, MAX_REPLY_CHARACTERS)
        # In upper case too, since people type proj-12 for PROJ-12.
        named = [*find_references(subject), *find_references(subject.upper())]
        self._subject = {_identify(found) for found in named if found.kind in ("ticket", "url")}
        self._read_line = read_line
        self._commit_subject = commit_subject

    def check(self, reference: Reference) -> _CheckedReference | None:
        """Check one reference, or return None if it turns out not to be a citation."""
        if reference.kind == "file":
            reference, holds, detail = self._check_file(reference)
        elif reference.kind == "commit":
            title = self._commit_subject(reference.text)
            holds, detail = title is not None, "no such commit" if title is None else title
        else:
            holds, detail = self._check_source(reference)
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
        return _CheckedReference(reference, citation)

    def _check_file(self, reference: Reference) -> tuple[Reference, bool | None, str]:
        for path in dict.fromkeys(filter(None, (reference.wider_path, reference.text))):
            path = posixpath.normpath(path)
            try:
                lines = [self._read_line(path, n) if n else None for n in reference.lines]
            except FileNotFoundError:
                continue
            reference = reference._replace(text=path, doubtful=False)
            if None in lines:
                missing = reference.lines[lines.index(None)]
                return reference, False, f"the file has no line {missing}"
            return reference, True, lines[0] or ""
        detail = "no such file in the project: give its path from the project's root"
        return reference, False, detail

    def _check_source(self, reference: Reference) -> tuple[bool | None, str]:
        if _identify(reference) in self._subject:
            return False, "the subject itself is no evidence"
        if self._sources.in_prompt(reference):
            return True, "in the user's prompt"
        if not self._tools_known:
            return None, "tool results can't be read in this session"
        if self._sources.in_tool_result(reference):
            return True, "in a tool's result"
        return False, "in no prompt or tool result (an echo of your own input is no source)"


def _drop_repeats(checked: list[_CheckedReference]) -> list[_CheckedReference]:
    kept: list[_CheckedReference] = []
    for candidate in sorted(checked, key=lambda found: _BEST_FIRST.index(found.citation.verdict)):
        if not any(_repeats(candidate, earlier) for earlier in kept):
            kept.append(candidate)
    return kept


def _repeats(candidate: _CheckedReference, earlier: _CheckedReference) -> bool:
    one, other = candidate.reference, earlier.reference
    if set(one.counts) & set(other.counts):
        return True
    if _identify(one) != _identify(other):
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


def _identify(reference: Reference) -> str:
    """Return a key that two spellings of one thing share. Different files may share one too."""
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
