"""Which rows the list shows, and that only the operator moves the selection."""

import random
from dataclasses import replace

import pytest

from tests.dashboard.night_scene import morning
from wrought_tui.dashboard.model.feed.board import LoopEntry, sort_by_urgency
from wrought_tui.dashboard.model.feed.tasks import TaskReader
from wrought_tui.dashboard.model.listing import GroupHeading, Listing, calls_for_overview


@pytest.fixture
def entries(tmp_path):
    reader = TaskReader(morning(tmp_path / "shop").root)
    reader.refresh()
    return {entry.row.name: entry for entry in sort_by_urgency(reader.entries)}


def list_of(entries):
    listing = Listing()
    listing.update(tuple(entries))
    return listing


def read(listing):
    lines = listing.build_lines()
    return [
        line.group.upper() if isinstance(line, GroupHeading) else line.row.name for line in lines
    ]


def test_groups_folding_and_filters(entries):
    listing = list_of(entries.values())
    assert read(listing) == [
        *("NEEDS YOU", "vat-rounding", "csv-export", "login-500"),
        *("READY TO LAND", "dedupe-rows", "tz-offset-in-the-weekly-report", "null-address"),
        *("WORKING", "slow-search", "retry-job", "QUEUED", "pdf-margins", "FINISHED"),
    ]
    listing.step(99)
    assert read(listing)[-2:] == ["FINISHED", "old-prices"]
    for text, names in {
        "unproven": ["csv-export"],
        "proven null": ["null-address"],
        "needs": ["vat-rounding", "csv-export", "login-500"],
        "DISC": ["old-prices"],
        "zz": [],
    }.items():
        listing.search(text)
        assert [line for line in read(listing) if line.islower()] == names
    assert listing.selected is None
    assert read(list_of([entries["old-prices"], LoopEntry(entries["old-prices"].checkout)])) == [
        *("FINISHED", "old-prices", "shop")
    ]


def test_no_update_selects_another_loop(entries):
    rng, everything = random.Random(1), list(entries.values())
    for _ in range(200):
        listing = list_of(everything)
        listing.search(rng.choice(["", "proven"]))
        listing.step(rng.randrange(10))
        chosen = listing.selected.key
        # Rows come, go and change places, and the chosen one may stop fitting the filter.
        others = rng.sample(everything, rng.randint(2, 9))
        listing.update(tuple(replace(entry, view=None, revision=9) for entry in others))
        assert listing.selected.key == chosen or listing.selected.is_placeholder
        assert any(line is listing.selected for line in listing.build_lines())


def test_the_overview_opens_unless_one_loop_stands_out(entries):
    cases = {
        ("vat-rounding", "dedupe-rows"): True,
        ("pdf-margins", "slow-search"): True,
        ("vat-rounding", "old-prices"): False,
        ("old-prices", "old-prices"): True,
        ("dedupe-rows",): False,
    }
    assert {names: calls_for_overview(tuple(map(entries.get, names))) for names in cases} == cases
