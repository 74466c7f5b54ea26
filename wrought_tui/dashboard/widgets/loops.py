"""The Loops pane lists the loops of every watched project."""

from textual.content import Content

from wrought_tui.dashboard.feed.board import LoopEntry
from wrought_tui.dashboard.styles import MUTED, fit, get_status_style, justify, line, split_name
from wrought_tui.dashboard.widgets.rows import Rows

_ROOM_FOR_WORDS = 28


class Loops(Rows):
    def __init__(self) -> None:
        super().__init__(id="Loops")
        self.filter = ""
        self._all: tuple[LoopEntry, ...] = ()
        self._shown: list[LoopEntry] = []
        self._several_projects = False

    @property
    def selected(self) -> LoopEntry | None:
        return self._shown[self.cursor] if self._shown else None

    @property
    def several(self) -> bool:
        return len(self._all) > 1

    def show(self, entries: tuple[LoopEntry, ...], *, from_top: bool = False) -> None:
        selected = None if from_top else self.selected
        if selected and all(entry.project != selected.project for entry in entries):
            # Otherwise the cursor would land on another project, and so would the next key.
            entries = (*entries, LoopEntry(selected.project))
        wanted = self.filter.casefold().split()
        self._all = entries
        self._shown = [e for e in entries if all(_matches(e, word) for word in wanted)]
        self._several_projects = len({entry.project for entry in entries}) > 1
        self.placeholder = "No match. esc clears." if self.filter else ""
        self.border_title = line(f"Loops /{self.filter}" if self.filter else "Loops")
        self.border_subtitle = "J K select" if len(self._shown) > 1 else ""
        self.set_rows(len(self._shown), self._find_cursor(selected))

    def search(self, text: str) -> None:
        self.filter = text
        self.show(self._all)
        self.post_message(self.Moved())

    def _find_cursor(self, selected: LoopEntry | None) -> int:
        if selected is None:
            return 0
        same_loop = (n for n, entry in enumerate(self._shown) if entry.key == selected.key)
        same_project = (n for n, e in enumerate(self._shown) if e.project == selected.project)
        return next(same_loop, next(same_project, 0))

    def draw_row(self, index: int, width: int) -> Content:
        entry = self._shown[index]
        style = get_status_style(entry)
        name, state = line(entry.project.name), Content.styled(style.word, style.colour)
        if view := entry.view:
            loop = view.loop
            label, title = split_name(loop)
            if self._several_projects:
                name = fit(name, min(name.cell_length, width // 3)).stylize(MUTED)
                name = Content.assemble(name, " ", line(label))
                if width >= _ROOM_FOR_WORDS:
                    name = Content.assemble(name, " ", line(title, MUTED))
            else:
                name = Content(" ").join([line(label), line(title, MUTED)])
            budget = Content.styled(f"{loop.current_iteration}/{loop.max_iterations}", MUTED)
            if width < _ROOM_FOR_WORDS:
                state = budget if loop.active else state
            elif loop.active:
                state = Content(" ").join([state, budget])
            if not view.current:
                name = name.stylize_before(MUTED)
        return justify(Content.assemble((style.glyph, style.colour), " ", name), state, width)


def _matches(entry: LoopEntry, word: str) -> bool:
    loop = entry.view.loop if entry.view else None
    named = (loop.finding_id, loop.title, loop.preset.name) if loop else ()
    # A status matches from its start, so that "proven" never lists an unproven loop.
    statuses = get_status_style(entry).word.casefold().split()
    statuses += ["passed"] if loop and loop.proof else []
    in_status = any(status.startswith(word) for status in statuses)
    return in_status or word in " ".join((entry.project.name, *named)).casefold()
