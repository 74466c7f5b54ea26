"""Regular expressions that cost nothing until they are used."""

import re
from functools import cached_property


class Pattern:
    """Compiling every reader's expressions at import would cost each stop tens of milliseconds."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def match(self, text: str) -> re.Match[str] | None:
        return self.compiled.match(text)

    def search(self, text: str) -> re.Match[str] | None:
        return self.compiled.search(text)

    def remove(self, text: str) -> str:
        return self.compiled.sub("", text)

    def matches(self, lines: list[str]) -> list[re.Match[str]]:
        """The match of each line that starts with this pattern."""
        return [found for found in map(self.compiled.match, lines) if found]
