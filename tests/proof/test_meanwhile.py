"""What the user does while a proof has their files swapped."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support import answer_of, wait_for
from wrought_tui.system.swap import ignored, list_kept_files

CHECK = "grep -q good app.py"
# It waits once on the old code, until the test lets it go.
GATED = (
    f"{CHECK} || {{ if mv ../armed ../taken; then echo $$ > ../swapped; "
    "until test -e ../go; do sleep 0.01; done; fi; false; }"
)


@pytest.fixture
def shop(project):
    project.write("app.py", "bad\n")
    project.write("notes.md", "one\n")
    project.write(".gitignore", "*.db\nbuild/\n")
    project.commit()
    project.write("../armed", "")
    return project


def begin_swap(shop):
    shop.start(GATED)
    shop.write("app.py", "good\n")
    hook = shop.spawn_stop()
    shop.pid_in("../swapped")
    return hook


def end_swap(shop, hook):
    shop.write("../go", "")
    return answer_of(hook)


def kill_all(shop, hook):
    children = psutil.Process(hook.pid).children()
    ours = [child.pid for child in children]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in (hook.pid, *ours):
            os.kill(pid, number)
    os.kill(shop.pid_in("../swapped"), signal.SIGKILL)
    hook.communicate()
    wait_for(lambda: "was cut off" in shop.spawn_cli("status").communicate()[1])


def read(shop, name):
    return (shop.root / name).read_text()


def read_copies(text):
    return [Path(path).read_text() for path in re.findall(r"/\S+/kept/\S+\w", text)]


def test_no_commit_stash_or_checkout_takes_the_old_text(shop):
    shop.git("branch", "other")
    shop.write("notes.md", "two\n")
    hook = begin_swap(shop)
    for command in ("commit -qam Fix", "commit -qm Fix app.py", "stash", "checkout -q other"):
        with pytest.raises(subprocess.CalledProcessError):
            shop.git(*command.split())
    end_swap(shop, hook)
    shop.git("commit", "-qam", "Fix")
    assert (shop.git("show", "HEAD:app.py"), shop.state["proof"]) == ("good\n", "proven")
    assert not list((shop.root / ".git").glob("wrought-*"))


@pytest.mark.parametrize(("text", "proof"), [("good too\n", "proven"), ("worse\n", None)])
def test_a_save_stays_and_the_pass_is_checked_again(shop, text, proof):
    hook = begin_swap(shop)
    shop.write("app.py", text)
    end_swap(shop, hook)
    assert (read(shop, "app.py"), shop.state["proof"]) == (text, proof)
    assert read_copies(" ".join(shop.state["warnings"])) == ["good\n"]
    assert f"+{text}" in read(shop, "docs/capsules/test-fix/iter_0/changes.diff")


def test_saving_the_same_fix_does_not_spoil_the_check(shop):
    hook = begin_swap(shop)
    shop.write("app.py", "good\n")
    end_swap(shop, hook)
    assert (shop.state["proof"], shop.state["warnings"]) == ("proven", [])


def test_an_interrupt_keeps_a_save_and_says_where_the_earlier_text_is(shop):
    shop.write("app.py", "good\n")
    proving = shop.spawn_cli("prove", "--verifier", GATED)
    shop.pid_in("../swapped")
    shop.write("app.py", "good too\n")
    proving.send_signal(signal.SIGINT)
    assert read_copies(proving.communicate()[1]) == ["good\n"]
    assert read(shop, "app.py") == "good too\n"


def test_a_journal_is_never_restored_over_newer_work(shop):
    kill_all(shop, begin_swap(shop))
    (shop.root / ".git/index.lock").unlink()  # As git advises.
    shop.write("app.py", "good, the next day\n")
    shop.commit()
    assert read_copies(shop.cli("cancel")) == ["good\n"]
    assert read(shop, "app.py") == "good, the next day\n"


def test_a_lock_that_a_crash_left_explains_itself_and_goes(shop):
    kill_all(shop, begin_swap(shop))
    assert "wrought-tui status" in read(shop, ".git/index.lock")
    shop.prompt()
    shop.commit()
    assert shop.git("show", "HEAD:app.py") == "good\n"


def test_the_verifiers_own_git_works_and_stages_no_old_text(shop):
    shop.write("app.py", "good\n")
    shop.git("add", "app.py")
    elsewhere = 'git init -q "$TMPDIR/$$" && test -z "$(git -C "$TMPDIR/$$" ls-files)"'
    uses_git = f"git add notes.md app.py && git -C . write-tree && {elsewhere}"
    assert "passes without the fix" in shop.cli("prove", "--verifier", uses_git, code=1)
    shop.cli("prove", "--verifier", f"{uses_git} && {CHECK}")


def test_a_failure_that_the_lock_caused_proves_nothing(shop):
    shop.write("app.py", "good\n")
    said = shop.cli("prove", "--verifier", f"{shutil.which('git')} add notes.md", code=1)
    assert "needs git's index" in said


def test_ignored_files_that_the_old_code_harms_are_kept_and_named(shop):
    for name in ("orders.db", "data/gone.db", "same.db", "build/out.db"):
        shop.write(name, f"in {name}")
    shop.write("app.py", "good\n")
    harm = ": > orders.db; rm data/gone.db build/out.db"
    said = shop.cli("prove", "--verifier", f"{CHECK} || {{ {harm}; false; }}")
    kept = Path(re.search(r"ran: data/gone.db, orders.db. Earlier copies are in (.*)\.", said)[1])
    copies = sorted(path.read_text() for path in kept.rglob("*.db"))
    assert copies == ["in data/gone.db", "in orders.db"]


def test_an_ignored_file_over_the_limit_is_still_named(shop):
    (shop.root / "huge.db").touch()
    os.truncate(shop.root / "huge.db", ignored.MAX_BYTES + 1)
    shop.write("small.db", "small")
    with ignored.guard(shop.root, ["huge.db", "small.db"]):
        shop.write("huge.db", "")
    assert [(kept.path, kept.before) for kept in list_kept_files(shop.root)] == [("huge.db", "")]
