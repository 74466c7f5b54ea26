"""Other people's text reads well in a report, and makes no markup, link or mention."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from wrought_tui.views.markdown import format_line, format_prose

HARMLESS = ("paragraph", "inline", "text", "code_inline", "fence", "softbreak", "list_item")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("I fixed `round_half()` in tax_rules.py.", "I fixed `round_half()` in tax_rules.py."),
        ("**Root cause:** a < b", "Root cause: a `<` b"),
        ("Ask @team about #12.", "Ask `@team` about `#12`."),
        ("See https://example.invalid", "See `https://example.invalid`"),
        ("Use __init__, not `x", "Use `__init__`, not `` `x ``"),
    ],
)
def test_a_risky_word_becomes_code(text, shown):
    assert format_line(text) == shown


@example("a\n-\n- - -\n=")
@given(st.lists(st.sampled_from([*"`*_[]()<>!#\\|~=-+ \na", "```\n", "<b>", "    "])).map("".join))
def test_no_text_becomes_markup(text):
    blocks = MarkdownIt().parse(format_prose(text))
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    assert [kind for kind in kinds if not kind.startswith((*HARMLESS, "bullet_list"))] == []
