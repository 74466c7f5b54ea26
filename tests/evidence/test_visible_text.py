"""An agent gets only the text of an issue that a person would see."""

import pytest

from wrought_tui.evidence.visible_text import render_visible_text


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- SECRET -->",
        "<!-- left open\n\nSECRET",
        "[//]: # (SECRET)",
        "[^1]: SECRET and more",
        '![SECRET](a.png "SECRET")',
        '[](https://example.invalid/SECRET "SECRET")',
        '<img alt="SECRET"><span title="SECRET"></span>',
        "<video>SECRET</video>",
        "<?SECRET?>",
        "".join(chr(0xE0000 + ord(letter)) for letter in "SECRET"),
        "\u200b\u202e\ufe0f\u3164&#x200b;&#xE0053;",
        "\x1b]0;SECRET\x07",
    ],
)
def test_what_no_reader_sees_is_dropped(hidden):
    assert render_visible_text(f"It is off.\r\n\r\n{hidden}") == "It is off."


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("```html SECRET\n<!-- a -->\n  b\n```", "```\n<!-- a -->\n  b\n```"),
        ("Call `f(<x>)` in __init__ with a*b*c.", "Call `f(<x>)` in __init__ with a*b*c."),
        ("## Steps\n1. Add\n2. Pay\n\nOne\nTwo", "Steps\n\n- Add\n- Pay\n\nOne\nTwo"),
        ("`a`\n`b`", "`a`\n`b`"),
        ("| a |\n|---|\n| 1 | SECRET |", "| a\n | 1"),
        ("<details><summary>Log</summary>\n\n1 < 2 &amp; é\n</details>", "Log\n\n1 < 2 & é"),
    ],
)
def test_the_rest_stays_readable(markdown, text):
    assert render_visible_text(markdown) == text
