"""Masking secrets in a stream, before it reaches a capsule, the agent or a brief."""

import re
from collections.abc import Iterator, Mapping

from wrought_tui.evidence.secret_kinds import (
    KEY_END,
    KEY_START,
    PRIVATE_KEY,
    SHAPES,
    Shape,
    secret_values,
)

MASK = b"[masked]"
LONGEST_TOKEN = 8192
LONGEST_KEY = 32768
_KEY_GAP = 200
"""A private key has broken off when this many bytes follow with no more of it."""
_CONTEXT = 2
"""Bytes before a token that tell whether it starts a word."""


class Masker:
    """Masks the values of secret-named variables, well-known tokens and private keys."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._values = secret_values(environ)
        self._context = b""
        self._held = b""

    def feed(self, chunk: bytes) -> bytes:
        """The stream so far, masked, but for an end that may turn out to start a secret."""
        data, start = self._context + self._held + chunk, len(self._context)
        spans = self._spans(data, start)
        cut = min(self._possible_starts(data, start), default=len(data))
        for begin, end in reversed(spans):
            if begin < cut < end and cut - begin <= LONGEST_KEY:
                cut = begin
                break
        spans = [span for span in spans if span[0] < cut]
        self._context, self._held = data[max(cut - _CONTEXT, 0) : cut], data[cut:]
        return _masked(data[:cut], start, spans)

    def flush(self) -> bytes:
        """What `feed` held back. Call it when the stream ends."""
        data, start = self._context + self._held, len(self._context)
        self._context = self._held = b""
        return _masked(data, start, self._spans(data, start))

    def text(self, s: str) -> str:
        """A whole text, masked. The stream is not affected."""
        data = s.encode(errors="surrogatepass")
        return _masked(data, 0, self._spans(data, 0)).decode(errors="surrogatepass")

    def _spans(self, data: bytes, start: int) -> list[tuple[int, int]]:
        """Where the secrets are, in order, with overlapping ones merged."""
        found = [
            (at, at + len(value)) for value in self._values for at in _find(value, data, start)
        ]
        for shape in (*SHAPES, PRIVATE_KEY):
            found += (match.span(match.lastindex or 0) for match in _matches(shape, data, start))
        merged: list[tuple[int, int]] = []
        for begin, end in sorted(found):
            if merged and begin < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((begin, end))
        return merged

    def _possible_starts(self, data: bytes, start: int) -> Iterator[int]:
        """Places from which the rest of `data` may be the first part of a secret."""
        for literal in (*self._values, KEY_START, *(shape.start for shape in SHAPES)):
            for at in _find(literal[:1], data, max(start, len(data) - len(literal) + 1)):
                if literal.startswith(data[at:]):
                    yield at
                    break
        last_line = max(start, len(data) - LONGEST_TOKEN, data.rfind(b"\n"))
        for shape in SHAPES:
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


def _matches(shape: Shape, data: bytes, start: int) -> Iterator[re.Match[bytes]]:
    # Looking for the literal first is several times quicker, and usually spares the compile.
    first = data.find(shape.start, start) if shape.sign in data else -1
    if first >= 0:
        yield from re.compile(shape.whole).finditer(data, first)


def _find(literal: bytes, data: bytes, start: int) -> Iterator[int]:
    at = data.find(literal, start)
    while at >= 0:
        yield at
        at = data.find(literal, at + len(literal))


def _masked(data: bytes, start: int, spans: list[tuple[int, int]]) -> bytes:
    kept = []
    for begin, end in spans:
        kept.append(data[start:begin])
        start = end
    return MASK.join([*kept, data[start:]])
