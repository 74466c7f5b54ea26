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
        '[](https://example.invalid/SECRET "SECRET")',
        '<span title="SECRET"></span>',
        "<video>SECRET</video>",
        "<video/>SECRET",
        "<rp></video>SECRET</rp>",
        "<?SECRET?>",
        "<div>\n<![if SECRET]>\n</div>",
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
        ("## Steps\n1. Add\n2. Pay\n\nOne\nTwo", "Steps\n\n1. Add\n2. Pay\n\nOne\nTwo"),
        ("3. Add\n   - twice\n4. Pay", "3. Add\n\n- twice\n\n4. Pay"),
        ('![SECRET](a.png "SECRET") <img alt="SECRET">', "(an image) (an image)"),
        ("A Promise<object> is due.\n\nMy <template> x\n\nOne", "A Promise is due.\n\nMy \n\nOne"),
        (r"$1\phantom{SECRET}$ and `\phantom{1}`", r"$1$ and `\phantom{1}`"),
        ("`a`\n`b`", "`a`\n`b`"),
        ("| a |\n|---|\n| 1 | SECRET |", "| a\n | 1"),
        ("<details><summary>Log</summary>\n\n1 < 2 &amp; é\n</details>", "Log\n\n1 < 2 & é"),
    ],
)
def test_the_rest_stays_readable(markdown, text):
    assert render_visible_text(markdown) == text
