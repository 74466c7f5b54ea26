import difflib
import re
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from wrought_tui.errors import UserError
from wrought_tui.interop.tracker import find_finding, record_pass

SAMPLE = Path(__file__).parents[1] / "fixtures/wrought/active"
TRACKER = "docs/findings/2026-12-24_0910_basket_pricing_FINDINGS_TRACKER.md"
OTHER = "docs/findings/2026-12-25_0800_other_FINDINGS_TRACKER.md"
RCA = Path("docs/RCAs/2026-12-24_1430_discount_rounding.md")
TEXT = (SAMPLE / TRACKER).read_text(encoding="utf-8")
NOW = datetime.fromisoformat("2026-12-25T10:30:00+01:00")
CAPSULE = "docs/capsules/F1/iter_2/run.log"


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "project")


def after_pass(root, data, finding="F1", *, recorded=True):
    (root / TRACKER).write_bytes(data)
    assert record_pass(root, TRACKER, finding, CAPSULE, NOW) is recorded
    return (root / TRACKER).read_bytes()


def test_the_tracker_that_links_the_document(root):
    (root / OTHER).write_bytes(TEXT.replace("discount_rounding", "other").encode())
    assert find_finding(root, root / RCA, None) == ("F1", TRACKER)
    assert find_finding(root, RCA, "F2") == ("F2", TRACKER)
    assert find_finding(root, Path("docs/plans/2026-12-24_1505_other.md"), None) == ("F1", OTHER)


@pytest.mark.parametrize("name", [f"docs/plans/{RCA.name}", "docs/RCAs/rounding.md"])
def test_a_similar_name_is_no_link(root, name):
    assert find_finding(root, root / name, None) == (None, "")


def test_several_findings_link_the_document(root):
    text = TEXT.replace("**Summary**: Amounts", f"[RCA](../RCAs/{RCA.name})")
    (root / TRACKER).write_bytes(text.encode("utf-8-sig"))
    assert find_finding(root, root / RCA, None) == ("F1+F2", TRACKER)


def test_a_link_in_the_changelog_alone(root):
    (root / TRACKER).write_bytes(TEXT.replace(f"../RCAs/{RCA.name}", "").encode())
    assert find_finding(root, root / RCA, None) == ("F1", TRACKER)


def test_an_id_alone_must_be_unique(root):
    assert find_finding(root, None, "F1+F2") == ("F1+F2", TRACKER)
    assert find_finding(root, None, "F9") == ("F9", "")
    shutil.copy(root / TRACKER, root / OTHER)
    assert find_finding(root, None, "F1") == ("F1", "")


def test_a_pass_changes_exactly_these_lines(root):
    text = after_pass(root, TEXT.encode()).decode()
    difference = list(difflib.ndiff(TEXT.splitlines(), text.splitlines()))
    assert [line[2:] for line in difference if line[0] == "+"] == [
        "**Last Updated**: 2026-12-25 09:30 UTC",
        "| F1 | Discounted totals are a cent low | Defect | **High** | In Progress | Implementing "
        "| [Report](2026-12-24_0910_discount_rounding.md) |",
        "- [x] **F1.4**: Move the sum to whole cents (Stage: Implementing → Resolved)",
        "**Stage**: Implementing",
        "| Implementing | 2026-12-25 09:30 UTC | — | [Capsule](../capsules/F1/iter_2/run.log) |",
        f"| 2026-12-25 09:30 UTC | — | F1 stage → Implementing. Capsule: {CAPSULE} |",
    ]
    assert sum(line[0] == "-" for line in difference) == 4


def test_several_findings_and_a_second_time(root):
    once = after_pass(root, TEXT.encode(), "F1+F2")
    assert once.count(b"| In Progress | Implementing |") == 2
    assert once.count(b"**Status**: In Progress\n**Stage**: Implementing") == 2
    assert record_pass(root, TRACKER, "F2+F1", CAPSULE, NOW.replace(year=2027))
    assert (root / TRACKER).read_bytes() == once


def test_a_finding_already_at_implementing_gains_the_capsule(root):
    assert b"[Capsule]" in after_pass(root, TEXT.replace("Planned", "Implementing").encode())


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("---\n", "---\r\n").encode(),
        lambda text: text.partition("\n")[2].encode("utf-8-sig"),
        lambda text: text.replace("## F1", "\x1b[1m## F1\x1b[0m").encode(),
        lambda text: text.partition("\n\n---\n\n## Cross")[0].encode(),
        lambda text: text.replace("→", "->").encode(),
        lambda text: text.replace("Basket", "Bas\0ket").encode(),
        lambda text: text.replace("**: ", ":** ").replace("## F", "### F").encode(),
        lambda text: text.replace("| F1 | Discounted", r"| **F1** | a \| b").encode(),
        lambda text: text.replace("F1 and F2 are independent.", "## F1: x\nStage: Open").encode(),
        lambda text: re.sub(r"(?m)^\| ?| ?\|$", "", text).encode(),
        lambda text: re.sub(r"(?m)^\|", "  |", text).encode(),
        lambda text: re.sub(r"(?m)(Planned|Implementing)( \| \[R|$)", r"**\1**  \2", text).encode(),
    ],
)
def test_the_files_own_style_is_kept(root, saved):
    updated = after_pass(root, TEXT.encode()).decode()
    assert after_pass(root, saved(TEXT)) == saved(updated)


def test_a_windows_code_page_is_kept(root):
    data = after_pass(root, TEXT.replace("→", ">").replace("Basket", "Café…").encode("cp1252"))
    assert "# Café… Pricing — Findings" in data.decode("cp1252")
    assert b"| - | F1 stage -> Implementing." in data


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Planned", "Reviewed"),
        ("**Stage**: Planned", "**Stage**: Verified"),
        ("In Progress", "Resolved"),
    ],
)
def test_a_later_stage_is_never_moved_back(root, old, new):
    data = TEXT.replace(old, new).encode()
    assert after_pass(root, data) == data


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("## F2:", "## F22:"),
        ("| F2 |", "| F2 | extra |"),
        ("**Stage**: Open", ""),
        ("**Stage**: Open", "**Stage**: Blocked"),
        ("| Date | Session | Action |", ""),
        ("Timestamp", "When"),
    ],
)
def test_an_unknown_layout_is_left_alone(root, old, new):
    data = TEXT.replace(old, new).encode()
    assert after_pass(root, data, "F1+F2", recorded=False) == data


def test_only_a_file_in_the_project_is_written(root, tmp_path):
    outside = Path(shutil.copy(root / TRACKER, tmp_path / "outside.md"))
    (root / "link.md").symlink_to(outside)
    for path in ("", "docs", "missing.md", "../outside.md", str(outside), "link.md"):
        assert not record_pass(root, path, "F1", CAPSULE, NOW)
    assert outside.read_bytes() == TEXT.encode()


def test_one_bad_byte_spoils_nothing_else(root):
    data = after_pass(root, TEXT.replace("Basket", "Café").encode() + b"\xe9\n")
    assert "# Café Pricing — Findings".encode() in data
    assert data.endswith(b"\xe9\n")
    assert find_finding(root, root / RCA, None) == ("F1", TRACKER)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf16_is_refused_and_left_alone(root, encoding):
    data = TEXT.encode(encoding)
    assert after_pass(root, data, recorded=False) == data
    with pytest.raises(UserError, match=f"{TRACKER} begins with NUL bytes.*Save it as UTF-8"):
        find_finding(root, root / RCA, None)
