"""What a scripted agent says and edits, turn by turn. The engine that answers it is real."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Attempt(NamedTuple):
    says: str
    edits: Mapping[str, str] = {}
    """Old text and its replacement, in the files as they first were, so a turn can be repeated."""
    thinks: str = ""
    denied: str = ""
    """The agent first tries this command, which is not allowed."""
    commit: str = ""
    """A task's agent proposes this message."""

    def edit(self, text: str) -> str:
        for old, new in self.edits.items():
            text = text.replace(old, new)
        return text

    def list_changes(self, originals: Mapping[str, str]) -> dict[Path, str]:
        """Return the new text of each file that doesn't have it yet."""
        wanted = {Path(name): self.edit(text) for name, text in originals.items()}
        return {path: text for path, text in wanted.items() if path.read_text() != text}


class Script(NamedTuple):
    subject: str
    verifier: str
    attempts: tuple[Attempt, ...]
    """The last repeats for as long as the agent is sent back."""
    after_redline: Attempt | None = None

    def choose_attempt(self, number: int, *, has_candidate: bool) -> Attempt:
        usual = self.attempts[min(number, len(self.attempts) - 1)]
        return self.after_redline if self.after_redline and has_candidate else usual
