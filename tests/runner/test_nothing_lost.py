"""Whatever only a task's worktree holds outlives it, and its agent can't reach the repository."""

import re
import shutil
from pathlib import Path

import pytest

from tests.runner.night import check, fix
from tests.runner.test_land import describe_checkout
from tests.runner.test_pull_request import GH
from tests.support import Project, wait_for

COMMIT = "git add -A && git -c user.name=me -c user.email=me@example.invalid commit -qm Mine"
SUBMODULE = "git -c protocol.file.allow=always submodule -q"


def shell(place, script):
    process = place.spawn(["sh", "-ec", script])
    assert (process.communicate()[1], process.returncode) == ("", 0)


def find_kept(output):
    return Path(re.search(r"kept in (/\S+)\.$", output, re.MULTILINE)[1])


def list_files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def add_submodule(night):
    library = Project(night.outside / "library")
    library.write("lib.txt", "one\n")
    library.commit()
    shell(night, f"{SUBMODULE} add {library.root} lib")
    night.defaults["setup"] = f"{SUBMODULE} update --init"


@pytest.mark.parametrize("flags", [(), ("--discard",)])
def test_nothing_is_kept_that_a_commit_holds_or_a_command_makes(night, home, flags):
    night.write(".gitignore", "*.log\n.env\nnode_modules/\n")
    night.write(".worktreeinclude", ".env\n")
    night.write(".env", "A=1\n")
    add_submodule(night)
    night.defaults["setup"] += "; date > setup.log; date > made"
    script = f"mkdir -p node_modules/x; touch node_modules/x/y; git status; {fix('vat')}"
    night.add("vat", script, verifier=f"echo >> tests.log; {check('vat')}")
    night.run()
    assert "kept" not in night.cli("land", *flags, "vat")
    left = [*home.rglob("lib.txt"), *home.rglob(".landing"), *home.rglob("vat/kept")]
    assert left == []


@pytest.mark.parametrize("flags", [(), ("--discard",)])
def test_ignored_files_and_edits_to_by_products_are_kept(night, flags):
    night.write(".gitignore", "*.local\nbuild/\n")
    night.write("deps.lock", "0\n")
    night.add("vat", setup="echo 1 > deps.lock; mkdir -p build; touch build/out")
    night.run()
    mine = ["build/mine", "deps.lock", "notes.local"]
    for name in mine:
        night.worktree("vat").write(name, "Mine.\n")
    output = night.cli("land", *flags, "vat")
    if flags:
        ref = re.search(r"refs/\S+", output)[0]
        assert night.git("show", f"{ref}:{mine.pop(1)}") == "Mine.\n"
    assert (list_files(find_kept(output)), ", ".join(mine) in output) == (mine, True)


@pytest.mark.parametrize(
    ("place", "script", "flags"),
    [
        (".", f"echo Mine > more.py; {COMMIT}; rm more.py", ()),
        (".", "echo Mine >> README; git add README; git show HEAD:README > README", ()),
        (".", "echo Mine >> README; git stash -q -- README", ()),
        ("lib", f"cd lib; git checkout -qb idea; echo Mine > a; {COMMIT}; git checkout -q -", ()),
        ("lib", f"cd lib; echo Mine > a; {COMMIT}", ("--discard",)),
        ("spike", f"git init -q spike; cd spike; echo Mine > a; {COMMIT}; rm a", ("--discard",)),
    ],
    ids=["commit", "staged", "stash", "submodule's branch", "submodule", "nested repository"],
)
def test_a_repository_with_anything_of_its_own_is_kept(night, place, script, flags):
    if place == "lib":
        add_submodule(night)
    night.add("vat")
    night.run()
    shell(night.worktree("vat"), script)
    kept = Project(find_kept(night.cli("land", *flags, "vat")) / place, git=False)
    assert "+Mine" in kept.git("log", "--all", "-p", "-m") + kept.git("diff", "--cached")
    if "git add README" in script:
        assert "Mine" in (kept.root.with_name("vat.staged") / "README").read_text()


def test_the_users_commit_on_the_tasks_branch_is_kept(night):
    night.add("vat")
    night.run()
    shell(
        night, f"git checkout -q wrought/vat; echo Mine > more.py; {COMMIT}; git checkout -q main"
    )
    ref = re.search(r"kept in (refs/\S+)\.", night.cli("land"))[1]
    assert night.git("show", f"{ref}:more.py") == "Mine\n"


def test_a_save_during_the_landings_tests_is_kept(night):
    out = night.outside
    hold = f"test ! -e {out}/hold || {{ touch {out}/held; while test -e {out}/hold; do :; done; }}"
    night.add("vat", verifier=f"{hold}; {check('vat')}")
    night.run()
    night.write("later", "")
    night.commit()
    hold, land = night.write("../hold", ""), night.spawn_cli("land")
    wait_for((out / "held").exists)
    night.worktree("vat").write("vat.py", "Mine.\n")
    hold.unlink()
    assert (find_kept(land.communicate()[0]) / "vat.py").read_text() == "Mine.\n"
    assert "good" in (night.root / "vat.py").read_text()


def test_a_new_attempt_keeps_what_the_old_worktree_held(night):
    night.add("vat")
    night.run()
    night.write("vat.py", "worse\n")
    night.commit()
    night.cli("land", code=1)
    night.worktree("vat").write("idea.txt", "Mine.\n")
    night.cli("extend", 1, "--loop", "vat")
    warnings = "\n".join(night.rested("vat", "passed")["loop"]["warnings"])
    assert list_files(find_kept(warnings)) == ["idea.txt"]


def test_the_agent_reaches_no_stash_ref_hook_or_config_of_the_users(night):
    meddle = (
        "git stash; git stash pop; git branch -f feature HEAD; git tag -d v1; "
        "git config user.email agent@example.invalid; git push origin HEAD:feature -f; "
        'mkdir -p .git/hooks; touch "$(git rev-parse --git-path hooks)/pre-push"'
    )
    night.add("vat", f"git describe --tags > $OUT/seen; ({meddle}) 2> /dev/null; {fix('vat')}")
    night.git("remote", "add", "origin", night.root)
    shell(night, "git tag v1; git branch feature HEAD~; echo Mine > README; git stash -q")

    def look():
        refs = night.git("for-each-ref", "refs/tags", "refs/stash", "refs/heads/feature")
        return refs, night.git("config", "--local", "-l"), list_files(night.root / ".git/hooks")

    before = look()
    night.run()
    assert night.git("diff", "--name-only", "HEAD", "wrought/vat") == "vat.py\n"
    night.cli("land")
    assert (look(), (night.outside / "seen").read_text()) == (before, "v1\n")
    assert night.git("show", "--name-only", "--format=%ae").split() == [
        "operator@example.invalid",
        "vat.py",
    ]


def test_our_git_runs_nothing_that_the_agent_has_configured(night):
    plant = "git config filter.x.clean \"touch $OUT/ran; cat\"; echo '* filter=x' > .gitattributes"
    night.add("vat", f"{plant}; {fix('vat')}")
    night.run()
    night.cli("land")
    assert not (night.outside / "ran").exists()


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("git checkout -q --detach", "on no branch"),
        ("git bisect start > /dev/null", "A bisect is under way"),
        ("git merge -q --no-ff --no-commit side > /dev/null 2>&1", "A merge is under way"),
        ("echo Mine > vat.py", "uncommitted work is in its way: vat.py"),
        ("echo Mine > new.py; echo new.py > .gitignore", "is in its way: new.py"),
    ],
)
def test_land_refuses_before_any_test_runs(night, script, words):
    night.add("vat", f"touch new.py; {fix('vat')}", verifier=f"touch $HOME/ran; {check('vat')}")
    night.run()
    (ran := Path.home() / "ran").unlink()
    side = night.git("commit-tree", "-p", "HEAD", "-m", "Side", "HEAD^{tree}").strip()
    shell(night, f"git branch side {side}; {script}")
    before = describe_checkout(night)
    assert words in night.cli("land", code=1)
    assert (describe_checkout(night), ran.exists()) == (before, False)


def test_no_ref_holds_a_secret_that_the_agent_committed(night):
    secret = "echo PASSWORD=made-up-4471 > .env"
    night.add("vat", f"{secret}; git add -A; git commit -qm Work; {fix('vat')}")
    night.run()
    assert "made-up-4471" not in night.git("log", "--all", "-p")
    kept = find_kept(night.cli("land", "--discard", "vat"))
    assert "made-up-4471" not in night.git("log", "--all", "-p")
    assert "made-up-4471" in (kept / ".env").read_text()


def test_a_pull_request_publishes_one_commit_and_no_command_or_output(night, home, tmp_path):
    night.add("vat", verifier=f"X=made-up-inline; echo 'error: made-up-output'; {check('vat')}")
    night.git("init", "-q", "--bare", "../remote")
    night.git("remote", "add", "origin", "../remote")
    night.git("push", "-q", "origin", "main")
    night.commit()
    night.run()
    night.write("../bin/gh", GH).chmod(0o755)
    env = {"PATH": f"{tmp_path / 'bin'}:/usr/bin:/bin"}
    assert "1 commit that origin lacks" in night.cli("land", "--pr", env=env, code=1)
    night.git("push", "-q", "origin", "main")
    night.cli("land", "--pr", env=env)
    published = night.git("-C", "../remote", "log", "-p", "main..wrought/vat")
    assert published.count("\nAuthor: ") == 1
    assert "made-up" not in published + (home / "gh-body").read_text()


@pytest.mark.parametrize("hooks", [".husky/_", ".husky"])
def test_hooks_run_with_their_ignored_files_and_on_the_users_branch(night, hooks):
    night.write(".husky/_/.gitignore", "*\n")
    night.write(".husky/_/start.sh", 'test "$(git branch --show-current)" = main || exit 1\n')
    rules = "#!/bin/sh\n. .husky/_/start.sh\n! grep -q SHIP ./*.py || exit 1\n"
    night.write(f"{hooks}/pre-commit", f"{rules}echo '# Formatted' >> a.py; git add a.py\n").chmod(
        0o755
    )
    night.add("a")
    night.add("b", "echo good DO-NOT-SHIP > b.py")
    night.run()
    night.git("config", "core.hooksPath", hooks)
    assert "A commit hook refused it" in night.cli("land", code=1)
    assert night.git("show", "HEAD:a.py") == 'value = "good"\n# Formatted\n'


def test_the_commit_is_signed_and_no_post_merge_hook_runs(night):
    night.add("vat")
    night.run()
    signer = '#!/bin/sh\ncat >/dev/null; echo "\n[GNUPG:] SIG_CREATED " >&2; echo made-up-mark\n'
    night.write("../gpg", signer).chmod(0o755)
    night.write(".git/hooks/post-merge", "#!/bin/sh\ntouch merged\n").chmod(0o755)
    shell(night, f"git config commit.gpgSign true; git config gpg.program {night.outside}/gpg")
    night.cli("land")
    assert "gpgsig made-up-mark" in night.git("cat-file", "commit", "HEAD")
    assert not (night.root / "merged").exists()


def test_a_submodule_is_filled_from_the_checkout_with_no_fetch(night):
    add_submodule(night)
    shutil.rmtree(night.outside / "library")
    night.add("vat", verifier=f"grep one lib/lib.txt && {{ {check('vat')}; }}")
    night.run()
    night.cli("land")
    assert night.git("show", "--name-only", "--format=") == "vat.py\n"


def test_a_save_while_setup_runs_is_not_deleted(night, home):
    night.write(".gitignore", ".env\n")
    night.write(".worktreeinclude", ".env\n")
    night.write("../common.env", "A=1\n")
    (night.root / ".env").symlink_to("../common.env")
    night.add("vat", setup="grep A .env && echo Mine >> .env && echo Mine > notes.md")
    night.run()
    night.cli("land")
    [folder] = home.rglob("by-products/*")
    assert list_files(folder) == [".env", "notes.md"]


def test_a_kept_stash_outlives_a_gc(night):
    night.add("vat", "echo good >> vat.py")
    night.run()
    shell(
        night.worktree("vat"), "touch idea; git add -A; git stash -q; git stash apply -q; rm idea"
    )
    night.write("vat.py", "First\n\n" + (night.root / "vat.py").read_text())
    night.commit()
    kept = Project(find_kept(night.cli("land")), git=False)
    night.git("gc", "-q", "--prune=now")
    assert "+good" in kept.git("stash", "show", "-p")


def test_a_secret_that_is_copied_into_the_code_is_a_doubt(night):
    night.write(".gitignore", ".env\n")
    night.write(".worktreeinclude", ".env\n")
    night.write(".env", "API_TOKEN=made-up-4471-value\n")
    night.add("vat", f"{fix('vat')}; cat .env >> vat.py")
    night.run(code=1)
    assert "secret of the project's is copied into vat.py" in night.task("vat")["loop"]["doubts"][0]
