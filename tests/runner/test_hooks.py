"""Commit hooks guard a landing as they guard the checkout, and cost a turn only if one can help."""

from pathlib import Path

import psutil
import pytest

from tests.runner.night import fix
from wrought_tui.errors import UserError
from wrought_tui.git.as_user import User
from wrought_tui.runner.landing import hooks
from wrought_tui.runner.landing.commit import make_commit
from wrought_tui.runner.landing.folder import LandingFolder
from wrought_tui.runner.landing.hook_output import Failure, guess_allow
from wrought_tui.runner.landing.refusals import Rejected
from wrought_tui.store.tasks import TaskFiles

TRIM = "grep -q ' $' vat.py || exit 0; echo good > vat.py; touch litter; echo trimmed; exit 1"
CONVENTIONAL = 'head -1 "$1" | grep -q "^fix: " || { echo unknown type; exit 1; }'


def add_hook(night, name, script):
    night.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_a_rewrite_lands_but_nothing_that_lay_about(night):
    night.add("vat", "echo 'good ' > vat.py", setup="echo x > from-setup; echo x >> README")
    add_hook(night, "pre-commit", TRIM)
    add_hook(night, "commit-msg", 'test "$(git branch --show-current)" = fix/prices')
    add_hook(night, "post-commit", f"git log -1 --format=%an >> {night.outside}/post; : > vat.py")
    night.git("checkout", "-qb", "fix/prices")
    night.run()
    assert not (night.outside / "post").exists()
    night.cli("land")
    assert night.git("show", "--name-only", "--format=") == "vat.py\n"
    assert night.git("show", "HEAD:vat.py") == "good\n"
    assert (night.outside / "post").read_text() == "Operator\n"


def test_a_hook_that_stages_everything_adds_only_its_own_files(night):
    night.add("vat", setup="mkdir made; touch made/a from-setup")
    add_hook(night, "pre-commit", "touch generated; git add -A")
    night.run()
    night.cli("land")
    assert night.git("show", "--name-only", "--format=") == "generated\nvat.py\n"


def test_a_rewrite_is_tested(night):
    night.add("vat")
    add_hook(night, "pre-commit", "echo broken > vat.py")
    night.run(code=1)
    assert not night.task("vat")["ready"]


@pytest.mark.parametrize(
    ("name", "script", "words"),
    [
        ("commit-msg", CONVENTIONAL, "unknown type"),
        ("pre-commit", "! grep -H -e bad -e TODO vat.py", "vat.py:good TODO"),  # Red at HEAD too.
    ],
)
def test_a_refusal_goes_to_the_agent(night, name, script, words):
    mended = f"{fix('vat')}; echo; echo 'COMMIT: fix: round the tax'"
    night.add("vat", "echo good TODO > vat.py", mended)
    add_hook(night, name, script)
    night.run()
    assert words in night.prompts("vat")[1]
    night.cli("land")
    assert night.git("log", "-1", "--format=%s") == "fix: round the tax\n"


@pytest.mark.parametrize(
    ("name", "script", "words"),
    [
        ("pre-commit", "git diff --cached --quiet || no-such-linter", "can't start"),
        ("commit-msg", "echo frozen; exit 1", "refuses an empty commit too: frozen"),
        ("pre-commit", "read answer < /dev/tty", "asked for input"),
    ],
)
def test_a_hook_that_nothing_passes_costs_no_turn(night, name, script, words):
    night.add("vat")
    add_hook(night, name, script)
    said = " ".join((night.run(code=1) + night.cli("status")).split())
    assert (words in said, "--pr" in said, len(night.prompts("vat"))) == (True, True, 1), said


def test_a_hook_that_hangs_is_ended_and_waited_out_once(night, monkeypatch):
    night.add("vat")
    night.run()
    add_hook(night, "pre-commit", "echo thinking; sleep 600")
    limits, run_command = [], hooks.run_command

    def run_briefly(command, *rest):
        limits.append(command.timeout)
        return run_command(command._replace(timeout=0.5), *rest)

    monkeypatch.setattr(hooks, "run_command", run_briefly)
    files = TaskFiles.named(night.root, "vat")
    with LandingFolder(files, files.read(), "main") as place:
        place.check_out(night.git("rev-parse", "HEAD").strip())
        for _ in range(2):
            with pytest.raises(Rejected) as caught:
                make_commit(User(), place, "Wait", is_rehearsal=True)
            assert caught.value.reason.why == "hangs"
    assert limits == [600, 15]


def test_packages_are_lent_to_hooks_but_not_to_tests(night):
    night.write(".gitignore", "node_modules\n")
    night.add("vat", regression="test ! -e node_modules")
    night.write("node_modules/.bin/tidy", "#!/bin/sh\necho good, tidy > vat.py\n").chmod(0o755)
    add_hook(night, "pre-commit", "node_modules/.bin/tidy && mkdir node_modules/.cache")
    night.run()
    night.cli("land")
    assert night.git("show", "HEAD:vat.py") == "good, tidy\n"
    assert not (night.root / "node_modules/.cache").exists()


def test_a_rehearsal_needs_no_identity_and_never_signs(night):
    night.add("vat")
    night.git("config", "user.name", "")
    night.git("config", "commit.gpgSign", "true")
    night.git("config", "gpg.program", "false")
    night.run()
    assert night.task("vat")["ready"]
    assert "user.name" in night.cli("land", code=1)


def test_a_signer_that_hangs_is_ended_with_its_children(tmp_path):
    with pytest.raises(UserError, match="passphrase"):
        User().run(tmp_path, "sh", "-c", "sleep 600 & echo $! > pid; wait", limit=1)
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_the_allow_line_names_what_the_user_has_but_never_a_key(home, tmp_path):
    for name in ("tools/lint", ".ssh/id"):
        (home / name).parent.mkdir()
        (home / name).touch()
    lines = [f"hook: 2: /box/{name}: not found" for name in ("tools/lint", ".ssh/id", "absent")]
    failure = Failure("pre-commit", 127, "\n".join([*lines, "Could not resolve host"]))
    allow = guess_allow(failure, tmp_path / "shop", {Path("/box"): home})
    assert (allow.read, allow.network) == ((str(home / "tools/lint"),), True)
