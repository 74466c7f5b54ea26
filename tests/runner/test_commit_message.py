"""A landed commit has a message that a maintainer would write."""

import pytest

from tests.runner.night import fix
from wrought_tui.evidence.commit_proposal import split_proposal
from wrought_tui.loop.state import Loop
from wrought_tui.task.spec import TaskSpec
from wrought_tui.task.state import Task
from wrought_tui.views.commit_message import write_commit_message, write_description
from wrought_tui.views.status import LoopView

MESSAGE = "Round up\n\nIt was low."
PROOF = "Wrought-Proof: proven; the tests fail without this change"


def make_task(name="vat", project="/srv/shop", **keys):
    spec = TaskSpec(name=name)
    return Task(project=str(project), worktree="/srv/trees/vat", branch="b", spec=spec, **keys)


@pytest.mark.parametrize(
    "text",
    [
        "COMMIT: Round up\n\nIt was low.",
        "COMMIT:\nRound up\nIt was low.",
        "COMMIT: Round up\r\n\r\nIt was low.\r\n",
        "**COMMIT:** Round up\n\nIt was low.",
        "**COMMIT**: `Round up`\n\nIt was low.",
        "**COMMIT: Round up**\n\nIt was low.",
        "`COMMIT: Round up`\n\nIt was low.",
        "## COMMIT\n\n**Round up**\n\nIt was low.",
        "COMMIT:\n```text\nRound up\n\nIt was low.\n```",
        "```\nCOMMIT: Round up\n\nIt was low.\n```",
        "> COMMIT: Round up\n>\n> It was low.",
        "COMMIT:\n> Round up\n>\n> It was low.",
        "COMMIT:\n    Round up\n\n    It was low.",
        "Commit message:\nSubject: Round up\nBody: It was low.",
        "COMMIT: First\n\nOld.\n\nCOMMIT: Round up\n\nIt was low.",
        "COMMIT: Round up\n\nIt was low.\nCOMMIT: same as before",
    ],
)
@pytest.mark.parametrize("after", ["", "\nNEEDS OPERATOR: why?", "\nLet me know if it suits."])
def test_a_proposal_is_read_as_agents_write_it(text, after):
    assert split_proposal(f"Done.\n{text}{after}") == (f"Done.{after}", MESSAGE)


@pytest.mark.parametrize(
    "text", ["I will end with `COMMIT: x`.", "commit: 3f2a1b", "COMMIT;", "COMMIT: <subject>"]
)
def test_other_words_are_no_proposal(text):
    assert split_proposal(text)[1] == ""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Not the bug that closes #99.", "Not the bug that closes ticket #99."),
        ("Fixes owner/repo#1", "Refs owner/repo#1"),
        ("It RESOLVES:\nGH-7 too", "It RESOLVES: ticket GH-7 too"),
        ("It fixed https://x.test/a/b/issues/3", "It fixed ticket https://x.test/a/b/issues/3"),
        ("It fi\u200bxes issue #4", "It fixes ticket #4"),
        ("Why.\n\nSigned-off-by: A <a@b>\nco-authored-by : B\nWrought-Task: csv", "Why."),
        ("So Co-authored-by: B", "So Co-authored-by B"),
        ("Why. [skip ci]\n# ------------------------ >8 ------------------------", "Why."),
        ("See /srv/trees/vat/a/b.py, /home/me/x/c.py, /api/v1", "See a/b.py, c.py, /api/v1"),
        ("Why.\n\n```\n$ pytest\n\nok\n```\n\n3 passed in 0.1s", "Why."),
        ("\x1b[31mRed\x07", "Red"),
        ("word " * 20, "word " * 13 + "word\n" + "word " * 5 + "word"),
        ("- " + "word " * 15 + "\n- b", "- " + "word " * 13 + "word\n  word\n- b"),
        ("So:\n\n    " + "x = 1; " * 12 + "y", "So:\n\n    " + "x = 1; " * 12 + "y"),
        ("```py\na\n\nb\nc\n```", "```py\na\n\nb\nc\n```"),
    ],
)
def test_the_body_is_fit_to_push(body, expected):
    task = make_task(proposed_message=f"Round up.\n\n{body}")
    assert write_description(task) == f"Round up\n\n{expected}"


def test_a_secret_is_masked_and_a_long_subject_loses_no_word(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "made-up-4471-value")
    text = write_description(make_task(proposed_message="word " * 30 + "made-up-4471-value"))
    subject, _, body = text.partition("\n")
    assert (len(subject) <= 72, body.count("word"), "made-up" in text) == (True, 30, False)


def test_the_operators_message_wins_and_keeps_its_trailers():
    own = "Mine\n\nFixes #3\n\nSigned-off-by: Me <me@example.invalid>"
    task = make_task(message=f"{own}\nWrought-Task: csv\n", proposed_message=MESSAGE)
    text = write_commit_message(LoopView(None, Loop(), None, task=task))
    assert text.startswith(f"{own}\nWrought-Task: vat\nWrought-Proof: ")


def test_a_subject_from_the_name_follows_the_projects_style(night):
    def subjects():
        return [write_description(make_task(n, night.root)) for n in ("vat-rate", "fix_csv")]

    assert subjects() == ["Fix vat rate", "Fix csv"]
    for subject in ("feat(a): b", "fix: c", "chore: d"):
        night.git("commit", "--allow-empty", "-qm", subject)
    assert subjects() == ["fix: vat rate", "fix: csv"]


def test_a_fix_that_took_two_tries_lands_with_no_chatter_and_no_prompt(night):
    sorry = f"{fix('vat')}; echo Sorry, typo."
    night.add("vat", "echo 'Done.\nCOMMIT: Round up\n\nIt was low.'", sorry)
    night.add("csv", prompt="Not the bug that closes #99.")
    night.git("commit", "--allow-empty", "-qm", "Bump x", "--author=dependabot[bot] <b@b.invalid>")
    night.git("commit", "--allow-empty", "-qm", 'Say "hi"')
    night.run()
    prompt = night.prompts("vat")[0]
    assert ('"Say \\"hi\\""' in prompt, "Bump x" in prompt) == (True, False)
    assert "COMMIT" not in night.cli("report", "--loop", "vat")
    night.cli("land")
    assert night.git("log", "-2", "--reverse", "--format=%B").strip() == (
        f"{MESSAGE}\n\nWrought-Task: vat\n{PROOF}\n\nFix csv\n\nWrought-Task: csv\n{PROOF}"
    )


def test_a_redo_keeps_the_earlier_message(night):
    night.add("vat", f"{fix('vat')}; echo 'COMMIT: {MESSAGE}'", fix("vat"))
    night.run()
    night.write("vat.py", 'value = "worse"\n')
    night.commit()
    night.cli("land", code=1)
    night.cli("extend", 1, "--loop", "vat")
    night.rested("vat", "passed")
    night.cli("land")
    assert "Round up" in night.prompts("vat")[1]
    assert night.git("log", "-1", "--format=%B").startswith(MESSAGE)
