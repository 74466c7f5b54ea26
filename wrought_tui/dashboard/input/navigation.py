"""Handlers that move about. Most do what suits the pane with the focus."""

from collections.abc import Awaitable, Callable
from inspect import isawaitable

from textual.widget import Widget

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input.context import ActionContext
from wrought_tui.dashboard.keymap import format_command, name_key
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.review.view import DiffView
from wrought_tui.dashboard.tabs.grid import Grid

SCROLLS = {name: f"scroll_{name}" for name in ("down", "up", "left", "right", "end")}
SCROLLS |= {"top": "scroll_home", "page_up": "page_up", "page_down": "page_down"}
"""Textual's own name for each of our actions that scroll."""


async def scroll(widget: Widget | None, action: str) -> None:
    if widget:
        await widget.run_action(SCROLLS[action])


def in_diff(move: Callable[[DiffView], object]) -> Callable[[ActionContext], Awaitable[None]]:
    async def handle(context: ActionContext) -> None:
        panes = context.panes
        if not panes.in_review:
            panes.show_tab("Diff")
        if panes.detail.tab == "Diff":
            await panes.detail.diff.wait_until_loaded()
            if isawaitable(outcome := move(panes.detail.diff)):
                await outcome

    return handle


def review_next(context: ActionContext) -> bool:
    """Open the next row that needs a look, and return False if there is none."""
    loops = context.panes.loops
    rows, keys = loops.listing.matches, [entry.key for entry in loops.listing.matches]
    at = keys.index(loops.selected.key) if loops.selected else 0
    order = [*range(at + (not context.panes.in_overview), len(rows)), *range(at)]
    found = next((place for place in order if _needs_look(rows[place])), None)
    if found is None:
        show_toast(context.app, "Nothing else needs a look.")
        return False
    loops.step(found - at)
    if _has_passed(rows[found]):
        context.panes.open_review()
    else:
        context.panes.switch(overview=False)
    return True


def _needs_look(entry: LoopEntry) -> bool:
    task = entry.task
    return entry.needs_operator or bool(task and task.may_land and not task.is_landing)


def _has_passed(entry: LoopEntry | None) -> bool:
    return bool(entry and entry.view and entry.view.loop.proof and entry.view.loop.trees)


def leave_review(context: ActionContext) -> None:
    context.panes.switch(overview=context.panes.loops.several)


async def open_selected(context: ActionContext) -> None:
    panes, detail, focused = context.panes, context.panes.detail, context.app.focused
    if focused is panes.loops and _has_passed(panes.loops.selected):
        panes.open_review()
    elif panes.in_overview:
        panes.leave_overview()
    elif focused is detail.diff and detail.diff.comment:
        await panes.screen.run_action(format_command("comment"))
    elif focused is detail.diff:
        detail.diff.unfold()
    elif focused is panes.loops:
        panes.screen.set_focus(panes.iterations)
    elif focused is panes.iterations:
        detail.release_check()
        panes.show_tab("Log")
    elif focused is detail.proof:
        await panes.screen.run_action(format_command("choose_check"))
    elif focused is detail.grid and (test := detail.grid.selected):
        panes.iterations.move_to(test.failure_near(panes.iterations.cursor))
        panes.show_tab("Log")
        detail.output.show_failure(test.name)


def back(context: ActionContext) -> None:
    panes, focused = context.panes, context.app.focused
    if panes.in_overview or (panes.loops.listing.filter and focused is panes.loops):
        panes.loops.search("")
    elif focused is panes.detail.diff and panes.detail.diff.range_start is not None:
        panes.detail.diff.toggle_range()
    elif panes.detail.searched:
        panes.detail.search("")
    elif panes.in_review:
        leave_review(context)
    elif panes.detail.chosen_check:
        panes.show_tab("Proof")
    elif panes.is_zoomed:
        panes.toggle_zoom()
    elif panes.loops.several:
        panes.switch(overview=True)
    elif focused is not panes.loops:
        outer = panes.loops if focused is panes.iterations else panes.iterations
        if outer.is_on_screen:
            panes.screen.set_focus(outer)


async def search(context: ActionContext) -> None:
    from wrought_tui.dashboard.widgets.prompt import Prompt

    panes, detail = context.panes, context.panes.detail
    if context.app.focused is panes.loops:
        prompt = Prompt("filter the loops", panes.loops.search, panes.loops)
    else:
        if not panes.in_review:
            can_search = isinstance(detail.current, Grid | LogView | DiffView)
            panes.show_tab(detail.tab if can_search else "Log")
        if context.selection.view is None:
            return
        purpose = "filter the tests" if detail.tab == "Tests" else "search"
        prompt = Prompt(purpose, detail.search, detail.current)
    await panes.screen.mount(prompt)
    panes.screen.set_focus(prompt.input)


def to_match(context: ActionContext, direction: int) -> None:
    if isinstance(tab := context.panes.current, LogView | DiffView) and tab.filter:
        tab.go_to_match(direction)
    else:
        show_toast(context.app, f"Search the log or the diff first, with {name_key('search')}.")


def to_failure(context: ActionContext) -> None:
    context.panes.show_tab("Log")
    context.panes.detail.output.go_to_failure()


def follow(context: ActionContext) -> None:
    panes, detail = context.panes, context.panes.detail
    if context.app.focused is detail.agent:
        detail.agent.follow()
        return
    panes.iterations.move_to(panes.iterations.count - 1)
    detail.release_check()
    detail.output.follow()
    panes.show_tab("Log")
    detail.output.follow()


def toggle_diff_range(context: ActionContext) -> None:
    panes, detail = context.panes, context.panes.detail
    if panes.in_review:
        if context.view.loop.reviewed_tree:
            detail.diff.since_review = not detail.diff.since_review
            detail.show(context.selection)
        else:
            show_toast(context.app, "This is its first review, so all of the change is new.")
        return
    panes.leave_overview()
    detail.diff.since_start = detail.tab != "Diff" or not detail.diff.since_start
    panes.show_tab("Diff")
