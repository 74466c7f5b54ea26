"""Links in the Markdown, and the paths that the docs and the source name, lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/guide/*"), *ROOT.glob("docs/reference/*")])


def read_prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def list_links(page):
    """Each relative link, as a file and an anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", read_prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    for target, anchor in list_links(page):
        assert target.exists()
        assert not anchor or anchor in list_anchors(target), target


def test_the_readme_links_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {target for target, _ in list_links(readme)} == {readme}


def test_the_pages_that_messages_name_exist():
    source = "".join(path.read_text() for path in ROOT.glob("wrought_tui/**/*.py"))
    named = re.findall(r"docs/(?:guide/|reference/)?[a-z-]+\.md", source)
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_paths_in_contributing_exist():
    # A bare file name, or a folder of one word, may be inside the folder that the sentence names.
    named = re.findall(r"`([a-z_]+/[a-z_/.]+)`", read_prose(ROOT / "CONTRIBUTING.md"))
    assert named
    folders = (ROOT, ROOT / "wrought_tui")
    assert [name for name in named if not any((f / name).exists() for f in folders)] == []
