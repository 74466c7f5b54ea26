"""How things are timed, and how a result is set against its target."""

import statistics
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    ours: float
    unit: str
    limit: float | None
    """For the ratio to `beside` if that is given, else for `ours`. None: only reported."""
    beside: float | None = None

    @property
    def result(self):
        return self.ours / self.beside if self.beside else self.ours

    @property
    def holds(self):
        return self.limit is None or self.result <= self.limit

    def __str__(self):
        def amount(number):
            return f"{number:,.{0 if number >= 20 else 1 if number >= 1 else 2}f} {self.unit}"

        ratio = (amount(self.beside), f"{self.result:.2f}×") if self.beside else ("", "")
        target = (
            f"≤ {self.limit:g}{'×' if self.beside else ' ' + self.unit}"
            if self.limit is not None
            else ""
        )
        cells = (self.what, amount(self.ours), *ratio, target, "" if self.holds else "MISSED")
        return f"| {' | '.join(cells)} |"


def interleaved(cases, runs):
    """Each case's median. Taking turns makes the machine's load hit all alike."""
    for case in cases.values():
        case()  # warms the caches
    rounds = [[case() for case in cases.values()] for _ in range(runs)]
    return dict(zip(cases, map(statistics.median, zip(*rounds, strict=True)), strict=True))
