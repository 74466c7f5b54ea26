"""Untrusted text, made safe to put in the state, a capsule or a brief."""

import os

from wrought_tui.evidence.secrets import Masker
from wrought_tui.text import clip, strip_controls, strip_escapes

MAX_MESSAGE = 20_000


def mask(text: str) -> str:
    return Masker(os.environ).mask_text(text) if text else ""


def mask_output(text: str) -> str:
    """Strip colour codes and then mask, since a code inside a secret hides it from the masker."""
    return mask(strip_escapes(text))


def sanitize(text: str, limit: int = MAX_MESSAGE) -> str:
    # Masked before it is cut, since half a secret would no longer be recognised.
    return clip(mask(strip_controls(text)), limit).strip()
