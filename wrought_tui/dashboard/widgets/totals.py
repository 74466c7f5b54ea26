"""The overview's top line counts the loops by what the operator must do."""

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.styles import GROUP_COLOURS, MUTED, line
from wrought_tui.text import pluralize
from wrought_tui.times import format_clock
from wrought_tui.views.overview import Group, format_cost, format_totals


class OverviewHeader(Widget):
    ALLOW_SELECT = False
    entries: reactive[tuple[LoopEntry, ...]] = reactive(())

    def render(self) -> Content:
        entries = self.entries
        projects = {entry.checkout for entry in entries if not entry.is_placeholder}
        name = projects.pop().name if len(projects) == 1 else pluralize(len(projects), "project")
        tasks = _list_recent_tasks(entries)
        loops = sum(entry.is_current and not entry.task for entry in entries)
        kinds = [pluralize(n, kind) for n, kind in ((len(tasks), "task"), (loops, "loop")) if n]
        totals = format_totals([entry.row for entry in entries])
        totals = {Group.NEEDS_YOU: ""} | totals
        counts = [
            line(text, f"bold {GROUP_COLOURS[group]}") if text else line("none needs you", MUTED)
            for group, text in totals.items()
            if group is not Group.FINISHED
        ]
        parts = [line(name, "bold", 24), line(", ".join(kinds), MUTED), *counts]
        parts += [line(text, MUTED) for text in (_describe_cost(tasks), _describe_end(tasks))]
        for gap, shown in (("   ", parts), ("  ", parts), ("  ", parts[:1] + parts[2:])):
            if (content := Content(gap).join(filter(None, shown))).cell_length <= self.size.width:
                break
        return content


def _list_recent_tasks(entries: tuple[LoopEntry, ...]) -> list[LoopEntry]:
    """Leave out the runs whose tasks are all filed away, unless no other run is left."""
    tasks = [(entry, entry.task.task) for entry in entries if entry.task]
    newest = sorted(tasks, key=lambda pair: pair[1].launch.deadline)[-1:]
    runs = {task.launch.batch for _, task in [t for t in tasks if not t[1].finished] or newest}
    return [entry for entry, task in tasks if task.launch.batch in runs]


def _describe_cost(tasks: list[LoopEntry]) -> str:
    cost = format_cost(entry.row for entry in tasks)
    if not cost:
        return "cost unknown" if tasks else ""
    launches = (entry.task.task.launch for entry in tasks if entry.task)
    caps = {launch.batch: launch.max_cost or 0 for launch in launches}.values()
    return f"{cost} of ${sum(caps):.2f}".removesuffix(".00") if all(caps) else cost


def _describe_end(tasks: list[LoopEntry]) -> str:
    going = (entry.task for entry in tasks if entry.row.group in (Group.WORKING, Group.QUEUED))
    launches = [found.task.launch for found in going if found]
    deadlines = [launch.deadline for launch in launches if not launch.dry_run]
    return f"ends {format_clock(max(deadlines))}" if deadlines else ""
