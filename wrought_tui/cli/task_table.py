"""A run's tasks: a live table on a terminal, and else plain lines."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from wrought_tui.cli.options import say
from wrought_tui.errors import UserError
from wrought_tui.loop.messages.to_operator import advise_on_baseline
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.masking import mask
from wrought_tui.views.overview import (
    Group,
    Row,
    announce_regression,
    format_cost,
    format_totals,
    summarize_task,
)
from wrought_tui.views.tasks import TaskView, read_task

_REFRESH = 0.25
_LONGEST_SILENCE = 5 * 60  # Some CI services end a job that prints nothing for ten minutes.
_COLOURS = {"good": "green", "bad": "red", "doubt": "yellow", "busy": "blue", "checking": "cyan"}


class TaskWatcher:
    """A watcher reads again only the tasks that have a worker, or had one last time."""

    def __init__(self, tasks: list[TaskFiles]) -> None:
        self._tasks = tasks
        self._stamps: dict[TaskFiles, int] = {}
        self._warned: set[str] = set()
        self.found: dict[TaskFiles, TaskView] = {}
        self.rows: dict[TaskFiles, Row] = {}

    def refresh(self) -> Iterator[tuple[Row, list[str]]]:
        """Yield each row that has changed, with its new warnings."""
        for files in self._tasks:
            with suppress(UserError, OSError):
                stamp, before = files.path.stat().st_ctime_ns, self.found.get(files)
                if before and not before.is_owned and stamp == self._stamps[files]:
                    continue
                self._stamps[files], self.found[files] = stamp, read_task(files)
                last, row = self.rows.get(files), summarize_task(self.found[files])
                self.rows[files] = row
                warnings = self._list_new_warnings(self.found[files])
                if warnings or (last and (last.standing, last.why) != (row.standing, row.why)):
                    yield row, warnings

    def _list_new_warnings(self, found: TaskView) -> list[str]:
        if not found.view or found.task.finished or found.view.loop.history:
            return []
        loop = found.view.loop
        texts = [f"warning: {text}" for text in (*found.task.warnings, *advise_on_baseline(loop))]
        texts += filter(None, [announce_regression(loop)])
        new = [line for text in texts if (line := f"{found.name}: {text}") not in self._warned]
        self._warned.update(new)
        return list(map(mask, new))


@contextmanager
def show_progress(watcher: TaskWatcher) -> Iterator[Callable[[], None]]:
    """Yield the function that brings the display up to date."""
    with _show_table(watcher) if sys.stdout.isatty() else _show_lines(watcher) as update:
        next_time = 0.0

        def tick() -> None:
            nonlocal next_time
            if time.monotonic() >= next_time:
                update()
                next_time = time.monotonic() + _REFRESH

        yield tick
        update()


@contextmanager
def _show_lines(watcher: TaskWatcher) -> Iterator[Callable[[], None]]:
    last_line = time.monotonic()

    def tell(text: str) -> None:
        nonlocal last_line
        last_line = time.monotonic()
        say(f"{time.strftime('%H:%M:%S')} {text}")

    def update() -> None:
        for row, warnings in watcher.refresh():
            tell(f"{row.name}: {row.standing.word}. {row.explain(with_word=False)}")
            say("\n".join(warnings))
        if time.monotonic() - last_line > _LONGEST_SILENCE:
            tell(f"Still at work: {describe_totals([*watcher.rows.values()])}.")

    yield update


@contextmanager
def _show_table(watcher: TaskWatcher) -> Iterator[Callable[[], None]]:
    from rich.live import Live
    from rich.table import Table
    from rich.text import Text

    def update() -> None:
        for _, warnings in watcher.refresh():
            for warning in warnings:
                live.console.print(Text(warning))
        order = list(Group)
        rows = sorted(watcher.rows.values(), key=lambda row: order.index(row.group))
        table = Table(box=None, show_header=False, expand=True, pad_edge=False)
        for ratio in (None, None, 1, None):
            table.add_column(no_wrap=True, ratio=ratio)
        for row in rows[: max(1, live.console.height - 3)]:
            style = _COLOURS.get(row.standing.tone, "dim")
            name = Text.assemble((row.standing.glyph, style), " ", row.name)
            table.add_row(
                name,
                Text(row.standing.word, style),
                Text(row.explain(with_word=False)),
                Text(row.runs),
            )
        table.caption, table.caption_justify = Text(describe_totals(rows)), "left"
        live.update(table, refresh=True)

    with Live(auto_refresh=False, transient=True) as live:
        yield update


def describe_totals(rows: list[Row]) -> str:
    return ", ".join([*format_totals(rows).values(), format_cost(rows) or "cost unknown"])


def format_groups(
    rows: list[Row], below: Callable[[Row], list[str]] = lambda _: [], *, urgent_last: bool = False
) -> str:
    """Give each row one line, under its group. `below` gives any further lines for a row."""
    width, lines = max((len(row.name) for row in rows), default=0), []
    for group in reversed(Group) if urgent_last else Group:
        members = [row for row in rows if row.group is group]
        lines += [group.upper()] if members else []
        for row in members:
            state = f"{row.standing.glyph} {row.name:{width}}  {row.standing.word:9}"
            lines += [f"  {state}  {row.explain(with_word=False)}"]
            lines += [f"      {line}" for line in below(row)]
    return "\n".join(lines)
