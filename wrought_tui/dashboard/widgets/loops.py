"""The list of loops."""

from textual.content import Content

from wrought_tui.dashboard.feed.board import Entry
from wrought_tui.dashboard.looks import MUTED, fitted, line, look_of, naming, spread
from wrought_tui.dashboard.widgets.rows import Rows

_ROOM_FOR_WORDS = 28


class Loops(Rows):
    def __init__(self) -> None:
        super().__init__(id="Loops")
        self.filter = ""
        self._all: tuple[Entry, ...] = ()
        self._shown: list[Entry] = []
        self._several_projects = False

    @property
    def selected(self) -> Entry | None:
        return self._shown[self.cursor] if self._shown else None

    @property
    def several(self) -> bool:
        return len(self._all) > 1

    def show(self, entries: tuple[Entry, ...], *, from_top: bool = False) -> None:
        selected = None if from_top else self.selected
        if selected and all(entry.project != selected.project for entry in entries):
            # Otherwise the cursor would land on another project, and so would the next key.
            entries = (*entries, Entry(selected.project))
        wanted = self.filter.casefold().split()
        self._all = entries
        self._shown = [e for e in entries if all(word in _words(e) for word in wanted)]
        self._several_projects = len({entry.project for entry in entries}) > 1
        self.placeholder = "No match. esc clears." if self.filter else ""
        self.border_title = line(f"Loops /{self.filter}" if self.filter else "Loops")
        self.border_subtitle = "J K select" if len(self._shown) > 1 else ""
        self.set_rows(len(self._shown), self._place_of(selected))

    def search(self, text: str) -> None:
        self.filter = text
        self.show(self._all)
        self.post_message(self.Moved())

    def _place_of(self, selected: Entry | None) -> int:
        if selected is None:
            return 0
        same_loop = (n for n, entry in enumerate(self._shown) if entry.key == selected.key)
        same_project = (n for n, e in enumerate(self._shown) if e.project == selected.project)
        return next(same_loop, next(same_project, 0))

    def row(self, index: int, width: int) -> Content:
        entry = self._shown[index]
        look = look_of(entry)
        name, state = line(entry.project.name), Content.styled(look.word, look.colour)
        if view := entry.view:
            loop = view.loop
            label, title = naming(loop)
            if self._several_projects:
                name = fitted(name, min(name.cell_length, width // 3)).stylize(MUTED)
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
        return spread(Content.assemble((look.glyph, look.colour), " ", name), state, width)


def _words(entry: Entry) -> str:
    loop = entry.view.loop if entry.view else None
    named = (loop.finding_id, loop.title, loop.kind.name) if loop else ()
    return " ".join((entry.project.name, look_of(entry).word, *named)).casefold()
