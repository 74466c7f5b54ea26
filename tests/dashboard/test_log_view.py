import asyncio
import os
from contextlib import asynccontextmanager
from threading import Event

import pytest
from textual.app import App
from textual.color import Color
from textual.events import MouseScrollUp, Resize, Show
from textual.widgets import Static, TabbedContent, TabPane

from wrought_tui.dashboard.log.colours import measure_contrast
from wrought_tui.dashboard.log.file import LineIndex
from wrought_tui.dashboard.log.lines import INSTANT_BYTES
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.themes import load_themes


class Host(App):
    def __init__(self, view, tab):
        super().__init__()
        self.view, self.tab, self.modes = view, tab, []
        for theme in load_themes()[0].values():
            self.register_theme(theme)
        self.theme = "dark"

    def compose(self):
        with TabbedContent(initial=self.tab):
            yield TabPane("Log", self.view, id="log")
            yield TabPane("Other", Static(), id="other")

    def on_pager_mode_changed(self):
        self.modes.append(self.view.mode)


@asynccontextmanager
async def viewing(path, *, follows=True, tab="log"):
    """Yield a view of ten rows."""
    view = LogView(follows=follows)
    async with Host(view, tab).run_test(size=(60, 12)) as pilot:
        view.show(path, "Nothing [yet]")
        if tab == "log":
            view.focus()
        await pilot.pause()
        yield view, pilot


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


def numbered(count, start=0):
    return "".join(f"line {number}\n" for number in range(start, start + count))


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def lines(view):
    return view.read_visible_text().split("\n")


def style_of(view, text):
    segments = (segment for y in range(10) for segment in view.render_line(y))
    return next(segment.style for segment in segments if segment.text == text)


def colour(rich_colour):
    return Color.from_rich_color(rich_colour)


@pytest.fixture
def unseen_frames():
    """Here they are painted, since a frame may be the only sign that the view is shown."""


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "run.log"
    path.write_text(numbered(100))
    return path


async def test_follows_until_scrolled_up_and_again_from_the_end(log):
    async with viewing(log) as (view, pilot):
        append(log, numbered(5, 100))
        view.poll()
        assert (lines(view)[-1], view.mode) == ("line 104", "following")
        await pilot.press("up")
        append(log, numbered(12, 105))
        view.show(log)
        assert (lines(view)[-1], view.mode) == ("line 103", "12 new lines")
        await until(lambda: view.app.modes[-1] == "12 new lines")
        await pilot.press("pagedown", "pagedown")
        assert (lines(view)[-1], view.mode) == ("line 116", "following")
        await pilot.press("home")
        assert (lines(view)[0], view.mode) == ("line 0", "line 1 of 117")
        await pilot.press("end")
        assert view.mode == "following"
        view.post_message(MouseScrollUp(view, 1, 1, 0, 0, 0, False, False, False))
        await until(lambda: view.mode != "following")


async def test_a_file_that_is_missing_empty_truncated_refilled_or_replaced(tmp_path):
    log, other = tmp_path / "run.log", tmp_path / "other"
    async with viewing(log) as (view, pilot):
        assert view.render_line(0).text.strip() == "Nothing [yet]"
        for text in ("", "half", "half done\n", numbered(50), "short\n", "x\n" * 9, ""):
            log.write_text(text)
            view.poll()
            await pilot.pause()
            assert lines(view) == (text.splitlines()[-10:] or ["Nothing [yet]"])
        other.write_text("new\n")
        other.replace(log)
        view.poll()
        assert lines(view) == ["new"]
        log.unlink()
        view.poll()
        assert (lines(view), view.mode) == (["Nothing [yet]"], "")
        os.mkfifo(log)
        view.poll()
        assert "can't be read" in view.read_visible_text()


async def test_a_large_log_shows_its_tail_before_it_is_indexed(log, monkeypatch):
    may_index, extend_to = Event(), LineIndex.extend_to

    def held_back(index, end):
        if end - index.end > INSTANT_BYTES:
            may_index.wait(30)
        return extend_to(index, end)

    monkeypatch.setattr(LineIndex, "extend_to", held_back)
    log.write_text(numbered(300_000))
    async with viewing(log) as (view, pilot):
        assert lines(view)[-1] == "line 299999"
        await pilot.press("up")
        page = lines(view)
        may_index.set()
        await until(lambda: view.mode == "line 299,990 of 300,000")
        assert lines(view) == page
        view.show(None)
        may_index.clear()
        view.show(log)
        await pilot.press("home")
        may_index.set()
        await until(lambda: lines(view)[0] == "line 0")


async def test_wide_lines_scroll_sideways_and_a_huge_one_says_it_is_cut(log):
    log.write_text("漢字\tb\n" + "漢" * 40 + "end\n" + "x" * 5_000_000 + "\n", encoding="utf-8")
    async with viewing(log) as (view, pilot):
        await until(lambda: len(lines(view)) == 3)
        rows = [view.render_line(y) for y in range(4)]
        assert {row.cell_length for row in rows} == {59}
        assert rows[0].text.startswith("漢字    b")
        assert rows[1].text.endswith("›")
        assert rows[2].text.endswith("cut: the line is 5.0 MB")
        await pilot.press("ctrl+pagedown")
        assert view.render_line(1).text.rstrip().endswith("end")


async def test_search_steps_through_hits_and_wraps(log):
    hit = "a \x1b[31mNee\x1b[0mdle {}\n"
    log.write_text("".join(hit.format(number) + numbered(40) for number in range(4)))
    async with viewing(log) as (view, _):
        view.search("needle")
        await until(lambda: "a Needle 0" in lines(view))
        assert view.mode == "/needle"
        assert style_of(view, "dle").bgcolor != style_of(view, "a ").bgcolor
        view.go_to_match(1)
        view.go_to_match(1)
        await until(lambda: "a Needle 2" in lines(view))
        for _ in range(3):
            view.go_to_match(-1)
        await until(lambda: "a Needle 3" in lines(view))
        view.search("NEEDLE")
        await until(lambda: view.mode == "/NEEDLE: no match")
        append(log, "NEEDLE\n")
        view.poll()
        await until(lambda: view.mode == "/NEEDLE · 1 new line")
        view.search("")
        assert view.mode == "1 new line"


async def test_search_brings_a_hit_far_to_the_right_into_view(log):
    log.write_text("x\t" * 30 + "needle\n" + numbered(40))
    async with viewing(log) as (view, _):
        view.search("needle")
        await until(lambda: "needle" in view.render_line(0).text)


async def test_next_failure_wraps_and_says_when_there_is_none(log):
    async with viewing(log) as (view, _):
        view.go_to_failure()
        await until(lambda: view.mode == "no failure found")
        append(log, "".join(f"--- FAIL: Test{name}\n" + numbered(40) for name in "AB"))
        for name in "ABA":
            view.go_to_failure()
            await until(lambda name=name: f"--- FAIL: Test{name}" in lines(view))


@pytest.mark.parametrize("lost_events", [(), (Show, Resize)], ids=["told", "untold"])
@pytest.mark.parametrize("length", [40, 300_000])
async def test_a_failure_asked_for_while_hidden_is_there_when_the_tab_opens(
    log, length, lost_events
):
    log.write_text(numbered(50) + "___ test_x ___\n" + numbered(length) + "FAILED a.py::test_x\n")
    async with viewing(None, tab="other") as (view, pilot):
        view.disable_messages(*lost_events)
        view.show(log)
        view.show_failure("a.py::test_x")
        await view.workers.wait_for_complete()
        pilot.app.query_one(TabbedContent).active = "log"
        await until(lambda: "___ test_x ___" in lines(view))


async def test_keeps_following_while_hidden_and_when_resized(log):
    async with viewing(log, tab="other") as (view, pilot):
        tabs = pilot.app.query_one(TabbedContent)
        for last in ("first", "second"):
            tabs.active = "other"
            await until(lambda: not view.size)
            append(log, f"{last}\n")
            view.poll()
            tabs.active = "log"
            await until(lambda last=last: lines(view)[-1] == last)
        for height in (7, 30):
            await pilot.resize_terminal(40, height)
            await until(lambda height=height: len(lines(view)) == height - 2)
            await until(lambda: lines(view)[-1] == "second")
            assert view.mode == "following"


async def test_a_view_that_does_not_follow_opens_at_the_top_and_stays_put(log):
    log.write_text(numbered(50))
    async with viewing(log, follows=False) as (view, pilot):
        assert (lines(view)[0], view.mode) == ("line 0", "")
        await pilot.press("end")
        append(log, "more\n")
        view.poll()
        assert lines(view)[-1] == "line 49"


@pytest.mark.parametrize("theme", ["dark", "light"])
async def test_any_colour_is_readable(log, theme):
    codes = ["30", "97", "2;33", "41;37", "30;46", "38;5;226", "38;2;20;20;30", "31;41", "47"]
    log.write_text("".join(f"\x1b[{code}m{code}\n" for code in codes))
    async with viewing(log) as (view, pilot):
        pilot.app.theme = theme
        await pilot.pause()
        for code in codes:
            style = style_of(view, code)
            assert measure_contrast(colour(style.color), colour(style.bgcolor)) >= 4.5


async def test_no_color_drops_colours_and_keeps_hits_visible(log, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    log.write_text("\x1b[31;44mred\x1b[0mplain\nhit\n")
    async with viewing(log) as (view, _):
        view.search("hit")
        assert style_of(view, "red") == style_of(view, "plain")
        assert style_of(view, "hit").reverse
