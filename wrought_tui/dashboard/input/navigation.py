"""Handlers that move about. Most do what suits the pane with the focus."""

from collections.abc import Callable

from textual.widget import Widget

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input.context import ActionContext
from wrought_tui.dashboard.keymap import format_command, name_key
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.review.view import DiffView
from wrought_tui.dashboard.tabs.grid import Grid

SCROLLS = {name: f"scroll_{name}" for name in ("down", "up", "left", "right", "end")}
SCROLLS |= {"top": "scroll_home", "page_up": "page_up", "page_down": "page_down"}
"""Textual's own name for each of our actions that scroll."""


async def scroll(widget: Widget | None, action: str) -> None:
    if widget:
        await widget.run_action(SCROLLS[action])


def in_diff(move: Callable[[DiffView], None]) -> Callable[[ActionContext], None]:
    def handle(context: ActionContext) -> None:
        context.panes.show_tab("Diff")
        if context.panes.detail.tab == "Diff":
            move(context.panes.detail.diff)

    return handle


async def open_selected(context: ActionContext) -> None:
    panes, detail, focused = context.panes, context.panes.detail, context.app.focused
    if panes.in_overview:
        panes.leave_overview()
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
    elif panes.detail.searched:
        panes.detail.search("")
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
        panes.show_tab(detail.tab if isinstance(detail.current, Grid | LogView) else "Log")
        if context.selection.view is None:
            return
        purpose = "filter the tests" if detail.tab == "Tests" else "search"
        prompt = Prompt(purpose, detail.search, detail.current)
    await panes.screen.mount(prompt)
    panes.screen.set_focus(prompt.input)


def to_match(context: ActionContext, direction: int) -> None:
    if isinstance(tab := context.panes.current, LogView) and tab.filter:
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
    panes.leave_overview()
    detail.diff.since_start = detail.tab != "Diff" or not detail.diff.since_start
    panes.show_tab("Diff")
