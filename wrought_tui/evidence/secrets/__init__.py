"""Secrets are masked before they reach a capsule, the agent or a brief."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from wrought_tui.evidence.secrets import kinds as secret_kinds
from wrought_tui.evidence.secrets.kinds import (
    KEY_BODY,
    KEY_END,
    KEY_START,
    PRIVATE_KEY,
    SETTINGS,
    SHAPES,
)

MASK = b"[masked]"
LONGEST_TOKEN = 8192
LONGEST_KEY = 32768
_KEY_GAP = 200
"""A private key has broken off when this many bytes follow with no more of it."""
_CONTEXT = 2
"""This many bytes before a token tell whether it starts a word."""
_SIGNS = {shape.sign for shape in (*SHAPES, *SETTINGS, PRIVATE_KEY)}


class _Secret(NamedTuple):
    first: int
    last: int
    """`first` and `last` span the whole match, which may be more than is masked."""
    masked: tuple[int, int]


class Masker:
    """A `Masker` hides the values of secret-named variables, known tokens and private keys."""

    def __init__(
        self, environ: Mapping[str, str], known: Iterable[bytes] = (), *, for_diff: bool = False
    ) -> None:
        """In a diff, a private key's lines and assignments stay, so that neither can hide code."""
        self._for_diff = for_diff
        self._shapes = SHAPES if for_diff else (*SHAPES, *SETTINGS)
        self._values = (*secret_kinds.find_secret_values(environ), *known)
        self._context = b""
        self._held = b""

    def feed(self, chunk: bytes) -> bytes:
        """Return the masked stream so far, but hold back an end that may start a secret."""
        data, start = self._context + self._held + chunk, len(self._context)
        found = self._find_secrets(data, start)
        cut = min(self._find_possible_starts(data, start), default=len(data))
        floor = len(data) - LONGEST_KEY
        for secret in reversed(found):
            if floor <= secret.first < cut < secret.last:
                cut = secret.first
        self._context, self._held = data[max(cut - _CONTEXT, 0) : cut], data[cut:]
        return self._apply_masks(data[:cut], start, [s for s in found if s.first < cut])

    def flush(self) -> bytes:
        """Return what `feed` held back. Call this when the stream ends."""
        data, start = self._context + self._held, len(self._context)
        self._context = self._held = b""
        return self._apply_masks(data, start, self._find_secrets(data, start))

    def mask_text(self, s: str) -> str:
        """Mask a whole text, without affecting the stream."""
        data = s.encode(errors="surrogatepass")
        masked = self._apply_masks(data, 0, self._find_secrets(data, 0))
        return masked.decode(errors="surrogatepass")

    def _apply_masks(self, data: bytes, start: int, secrets: list[_Secret]) -> bytes:
        spans: list[tuple[int, int]] = []
        for secret in secrets:
            if self._for_diff and data.startswith(KEY_START, secret.first):
                spans += (m.span() for m in re.compile(KEY_BODY).finditer(data, *secret.masked))
            else:
                spans.append(secret.masked)
        kept = []
        for begin, end in sorted(spans):
            if begin >= start:  # one that overlaps the last shares its mask
                kept.append(data[start:begin])
            start = max(start, end)
        return MASK.join([*kept, data[start:]])

    def _find_secrets(self, data: bytes, start: int) -> list[_Secret]:
        found = [
            _Secret(at, at + len(value), (at, at + len(value)))
            for value in self._values
            for at in _find(value, data, start)
        ]
        # Testing for the first byte usually spares small outputs the compile.
        signs = {sign for sign in _SIGNS if sign[:1] in data and re.search(sign, data)}
        for shape in (*self._shapes, PRIVATE_KEY):
            if shape.sign in signs:
                matches = re.compile(shape.whole).finditer(data, start)
                found += (_Secret(*m.span(), m.span(m.lastindex or 0)) for m in matches)
        return sorted(found)

    def _find_possible_starts(self, data: bytes, start: int) -> Iterator[int]:
        """Yield each position from which the rest of `data` may be the start of a secret."""
        for literal in (*self._values, KEY_START, *(shape.start for shape in self._shapes)):
            for at in _find(literal[:1], data, max(start, len(data) - len(literal) + 1)):
                if literal.startswith(data[at:]):
                    yield at
                    break
        last_line = max(start, len(data) - LONGEST_TOKEN, data.rfind(b"\n"))
        for shape in self._shapes:
            if data.find(shape.start, last_line) >= 0 and (
                unfinished := re.compile(shape.unfinished).search(data, last_line)
            ):
                yield unfinished.start()
        key = data.rfind(KEY_START, max(start, len(data) - LONGEST_KEY))
        if key >= 0 and _key_may_go_on(data, key):
            yield key


def _key_may_go_on(data: bytes, start: int) -> bool:
    key = re.compile(PRIVATE_KEY.whole).match(data, start)
    if key is None:
        return bool(re.compile(PRIVATE_KEY.unfinished).match(data, start))
    return len(data) - key.end() < _KEY_GAP and not re.search(KEY_END + rb"\Z", key[0][-80:])


def _find(literal: bytes, data: bytes, start: int) -> Iterator[int]:
    at = data.find(literal, start)
    while at >= 0:
        yield at
        at = data.find(literal, at + len(literal))
