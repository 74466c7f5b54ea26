import pytest

from wrought_tui.demo.night.remarks import add_remarks, read_remarks
from wrought_tui.loop.messages.to_agent import relay_note
from wrought_tui.store.comments import Comment, format_comments

FILES = {"a.py": "def f():\n    x = 1\n    return x\n", "test_a.py": "import a\n"}


def act_on(*comments):
    prompt = f"{relay_note(format_comments(comments))}\n\nAnother message."
    return add_remarks(FILES, read_remarks(prompt))


@pytest.mark.parametrize(
    ("place", "below"),
    [
        ({"path": "a.py", "first": 2, "lines": ("+    x = 1",)}, "    x = 1"),
        ({"path": "a.py", "first": 1, "lines": ("     return x",)}, "    return x"),
        ({"path": "a.py", "first": 2, "last": 3, "lines": ("-y", "+    x = 1")}, "    x = 1"),
        ({"path": "a.py", "first": 3, "lines": ("-y",), "is_old": True}, "    return x"),
        ({"path": "a.py", "first": 99, "lines": ("+gone",), "is_outdated": True}, ""),
        ({"path": "test_a.py"}, "import a"),
        ({"path": "../other.py", "first": 3}, "def f():"),
        ({}, "def f():"),
    ],
)
def test_a_comment_is_written_above_its_line(place, below):
    files = act_on(Comment(text="Why?\nSay.", **place))
    lines = "\n".join(files.values()).split("\n")
    at = lines.index(below.removesuffix(below.lstrip()) + "# Review: Why? Say.")
    assert lines[at + 1] == below
    assert files.keys() == FILES.keys()


def test_equal_comments_each_keep_their_line():
    files = act_on(*(Comment(text="No.", path="a.py", first=line) for line in (2, 3)))
    assert (
        files["a.py"] == "def f():\n    # Review: No.\n    x = 1\n    # Review: No.\n    return x\n"
    )


@pytest.mark.parametrize("text", ["Wrong encoding: klingon", "a\nraise SystemExit", "long " * 99])
def test_a_comment_never_becomes_code(text):
    names = {}
    exec(act_on(Comment(text=text))["a.py"].encode(), names)
    assert names["f"]() == 1
