"""A mistake in a list is named before anything is launched."""

import json
from datetime import datetime

import pytest

from tests.support import Project
from wrought_tui.errors import UserError
from wrought_tui.runner.queue.launch import parse_until
from wrought_tui.runner.queue.task_list import TaskList

TASK = '[tasks.vat]\nverifier = "pytest"\n'


def read(tmp_path, text, name="night.toml", issues=(), **defaults):
    (tmp_path / name).write_text(text)
    return TaskList(tmp_path, [tmp_path / name], defaults, issues).select()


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
        *((TASK + f"issue = {n}", "an issue's number") for n in (0, "true", '"--web"', "[1]")),
        (TASK + 'issue = 1\nreport = "night.toml"', "both `issue` and `report`"),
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


def test_reports_named_in_another_script_get_names_of_their_own(tmp_path):
    names = [read(tmp_path, "# RCA\n", f"{n}.md", verifier="x")[0].name for n in ("税", "退款")]
    assert len(set(names)) == 2
    assert all(name.startswith("report-") for name in names)


def test_a_folder_suggests_its_reports(tmp_path):
    with pytest.raises(UserError, match=f"give {tmp_path}/\\*.md"):
        TaskList(tmp_path, [tmp_path], {})


@pytest.mark.parametrize(
    ("text", "issues", "expected"),
    [
        ("issue = 7", [], {"issue-7": "7"}),
        ('[tasks.vat]\nissue = " #7"', ["7", "8", "8"], {"vat": "7", "issue-8": "8"}),
        ("", ["8"], {"issue-8": "8"}),
        (
            'issue = "github.com/a/b/issues/9#issuecomment-1"',
            [],
            {"issue-9": "https://github.com/a/b/issues/9"},
        ),
    ],
)
def test_an_issue_is_named_by_the_list_or_by_its_number(tmp_path, text, issues, expected):
    specs = read(tmp_path, f'verifier = "check"\n{text}', issues=issues)
    assert {spec.name: spec.issue.given for spec in specs} == expected
    assert {(spec.verifier, spec.preset) for spec in specs} == {("check", "debug")}


JEST = '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}'


@pytest.mark.parametrize(
    ("files", "verifier", "setup"),
    [
        ({"conftest.py": ""}, "pytest -q", ""),
        ({"pyproject.toml": "[tool.pytest]", "uv.lock": ""}, "uv run pytest -q", "uv sync"),
        ({"package.json": JEST, "package-lock.json": ""}, "npm test", "npm ci"),
        ({"package.json": "\ufeff" + JEST, "yarn.lock": ""}, "yarn test", "yarn install"),
        ({"package.json": '{"scripts": {"test": "node --test"}}'}, "npm test", ""),
        ({"go.mod": "", "package.json": '{"scripts": []}'}, "go test ./...", ""),
        ({"Cargo.toml": "", "package.json": "{"}, "cargo test --no-fail-fast", ""),
    ],
)
def test_the_projects_tests_are_the_default_verifier(tmp_path, files, verifier, setup):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    default, own = read(tmp_path, '[tasks.a]\n[tasks.b]\nsetup = "mine"')
    assert (default.verifier, default.setup, own.setup) == (verifier, setup, "mine")


def test_no_verifier_is_guessed_between_two_languages(tmp_path):
    (tmp_path / "go.mod").touch()
    (tmp_path / "package.json").write_text(JEST)
    with pytest.raises(UserError, match=r"could be `npm test` or `go test \./\.\.\.`"):
        read(tmp_path, "[tasks.a]")


def test_a_list_for_a_subfolder_is_not_run_at_the_root(night):
    night.write("api/check.sh", "exit 1\n")
    night.add("vat", verifier="sh check.sh")
    refusal = Project(night.root / "api", git=False).cli(*night.arguments(), code=1)
    assert ("add `--project .`" in refusal, night.tasks()) == (True, {})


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


@pytest.mark.parametrize(
    ("scripts", "may_excuse"),
    [
        ({"test": "NODE_ENV=test jest --ci"}, True),
        ({"test": "node --test unit"}, True),
        ({"test": "node --test unit && node --test integration"}, False),
        ({"test": "jest --bail"}, False),
        ({"test": "run-s test:jest lint"}, False),
        ({"test": "vitest run", "posttest": "eslint ."}, False),
    ],
)
def test_no_old_failure_is_set_aside_where_it_could_hide_a_step(tmp_path, scripts, may_excuse):
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    assert read(tmp_path, "[tasks.a]")[0].verifier_derived == may_excuse
