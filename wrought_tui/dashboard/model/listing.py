"""The listing decides which rows the list shows, and which one is selected."""

from itertools import groupby
from typing import NamedTuple

from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.views.overview import Group


class GroupHeading(NamedTuple):
    group: Group
    entries: tuple[LoopEntry, ...]
    is_folded: bool


class Listing:
    """Only the operator moves the selection, so that a key can't hit the wrong loop."""

    def __init__(self) -> None:
        self.entries: tuple[LoopEntry, ...] = ()
        self.selected: LoopEntry | None = None
        self.filter = ""
        self.shows_finished = False

    def update(self, entries: tuple[LoopEntry, ...], *, from_top: bool = False) -> None:
        before, self.entries = self.entries, entries
        if self.selected and not from_top:
            self.selected = _find_again(self.selected, before, entries)
        else:
            self.selected = None
            self.selected = next(iter(self.matches), None)

    def search(self, text: str) -> None:
        self.filter = text
        if not (self.selected and self._is_match(self.selected)):
            self.update(self.entries, from_top=True)

    def step(self, by: int) -> None:
        """Select another entry, even a folded one."""
        if self.selected:
            matches = self.matches
            place = [entry.key for entry in matches].index(self.selected.key) + by
            self.selected = matches[max(0, min(place, len(matches) - 1))]

    @property
    def matches(self) -> list[LoopEntry]:
        """The selected entry is among these, even if it is gone or no longer fits the filter."""
        selected = self.selected
        found = [entry for entry in self.entries if entry is selected or self._is_match(entry)]
        is_gone = selected and all(entry is not selected for entry in found)
        return [*found, selected] if selected and is_gone else found

    @property
    def has_several(self) -> bool:
        return len(self.entries) > 1 or len(self.matches) > 1

    def build_lines(self) -> list[GroupHeading | LoopEntry]:
        matches = self.matches
        if not self.has_several:
            return list(matches)
        lines: list[GroupHeading | LoopEntry] = []
        for group, found in groupby(matches, lambda entry: entry.row.group):
            members = tuple(found)
            # With nothing above them, the finished rows are all that there is to see.
            folds = group is Group.FINISHED and bool(lines)
            is_folded = folds and not (self.shows_finished or self.filter)
            lines.append(GroupHeading(group, members, is_folded))
            lines += [entry for entry in members if entry is self.selected or not is_folded]
        return lines

    def _is_match(self, entry: LoopEntry) -> bool:
        return all(_has_word(entry, word) for word in self.filter.casefold().split())


def _find_again(
    selected: LoopEntry, before: tuple[LoopEntry, ...], entries: tuple[LoopEntry, ...]
) -> LoopEntry:
    by_key = {entry.key: entry for entry in entries}
    if selected.key in by_key:
        return by_key[selected.key]
    known = {entry.key for entry in before}
    new = [e for e in entries if e.checkout == selected.checkout and e.key not in known]
    # An empty project's row becomes its first loop's, and the other way round.
    if new and (not selected.key[1] or len(entries) == len(before) == 1):
        return new[0]
    gone = LoopEntry(selected.checkout, stands_for=(selected.key[1], selected.row.name))
    return next((entry for entry in new if not entry.key[1]), gone)


def _has_word(entry: LoopEntry, word: str) -> bool:
    row, loop = entry.row, entry.view and entry.view.loop
    names = [entry.checkout.name, row.name]
    names += [loop.finding_id, loop.title, loop.preset.name] if loop else []
    # A status matches from its start, so that "proven" never lists an unproven loop.
    statuses = f"{row.standing.word} {row.group}".casefold().split()
    statuses += ["passed"] if loop and loop.proof else []
    in_status = any(status.startswith(word) for status in statuses)
    return in_status or word in " ".join(names).casefold()


def calls_for_overview(entries: tuple[LoopEntry, ...]) -> bool:
    """The dashboard opens on the overview unless one loop is clearly the one to look at."""
    notable = [entry for entry in entries if entry.row.group is not Group.FINISHED]
    shown = notable or [entry for entry in entries if entry.task or entry.is_current]
    return len(shown) > 1
