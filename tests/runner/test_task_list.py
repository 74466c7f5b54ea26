"""A mistake in a list is named before anything is launched."""

from datetime import datetime

import pytest

from wrought_tui.errors import UserError
from wrought_tui.runner.queue.launch import parse_until
from wrought_tui.runner.queue.task_list import read_task_files

TASK = '[tasks.vat]\nverifier = "pytest"\n'


def read(tmp_path, text, name="night.toml", **defaults):
    (tmp_path / name).write_text(text)
    return read_task_files(tmp_path, [tmp_path / name], defaults)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "has no tasks"),
        ("[[tasks]]\n", "has no tasks"),
        ("[tasks.vat\n", "not valid TOML"),
        ("[tasks.vat]\n", "task vat has no `verifier`"),
        (TASK + 'promt = "x"', "task vat: unknown key `promt`. Did you mean `prompt`?"),
        (TASK + "max_iterations = true", "task vat: `max_iterations` is True. Make it a whole"),
        (TASK + "timeout = nan", "task vat: `timeout` is nan"),
        (TASK + 'preset = ["fix"]', "one of rca-fix, implement"),
        (TASK + 'preset = "debug"', 'needs a symptom. Add prompt = "..."'),
        (TASK + 'preset = "implement"', "needs its plan"),
        (TASK + 'report = "gone.md"', "`report` names gone.md, which is no file"),
        (TASK + 'report = "/etc/passwd"', "leads outside"),
        ('agent = "rm -rf"\n' + TASK, "`agent` can't be set in a list"),
        (TASK + TASK.replace("vat", "VAT"), "task VAT is also in"),
        ('[tasks.v1.2]\nverifier = "x"', '[tasks."a.b"]'),
        ("".join(TASK.replace("vat", f"t{n}") for n in range(501)), "over 500"),
        ("#" * 1_000_001, "larger than 1 MB"),
        *(
            (TASK.replace("vat", f'"{name}"'), "the name can't be a branch's")
            for name in ("../up", "-rf", "a b", "$(id)", "a..b", "a.lock", "", "x" * 61, "a\\n")
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_names_the_file_the_task_the_key_and_the_remedy(tmp_path, text, words):
    with pytest.raises(UserError) as caught:
        read(tmp_path, text)
    assert str(caught.value).startswith(str(tmp_path / "night.toml"))
    assert words in str(caught.value)


def test_a_task_outranks_its_list_which_outranks_the_flags(tmp_path):
    text = 'repeat = 2\ntimeout = 9\n[tasks.vat]\nprompt = "Off."\ntimeout = 5\ntests = "spec/*"'
    [spec] = read(tmp_path, text, verifier="flag", repeat=3)
    assert (spec.verifier, spec.repeat, spec.timeout) == ("flag", 2, 5)
    assert (spec.preset, spec.tests) == ("debug", ("spec/*",))


def test_a_report_is_one_task_with_a_harmless_name(tmp_path):
    [spec] = read(tmp_path, "# RCA\n", "-VAT is off; rm.md", verifier="pytest")
    assert (spec.name, spec.preset, spec.report) == (
        "VAT-is-off-rm",
        "rca-fix",
        "-VAT is off; rm.md",
    )


@pytest.mark.parametrize(
    ("text", "hours"), [("07:00", 9), ("7:00", 9), ("23:30", 1.5), ("22:00", 24), ("1h30m", 1.5)]
)
def test_until_is_a_time_or_a_span(text, hours):
    assert parse_until(text, datetime(2026, 1, 14, 22)) == hours * 3600


@pytest.mark.parametrize("text", ["7", "25:00", "0h", "soon", "99d", ""])
def test_any_other_until_is_refused(text):
    with pytest.raises(ValueError, match="07:00"):
        parse_until(text, datetime(2026, 1, 14, 22))


@pytest.mark.parametrize(
    ("flags", "words", "code"),
    [
        (["--only", "nope"], "no task nope. Choose from vat", 1),
        (["--max-cost", "5"], "reports no cost", 1),
        (["--timeout", "90000"], "Task vat: A stop may take one day", 1),
        (["--client", "codex", "--agent", "x"], "either --client or --agent", 2),
    ],
)
def test_a_bad_flag_launches_nothing(night, flags, words, code):
    night.add("vat")
    assert words in night.run(*flags, code=code)
    assert night.tasks() == {}
