"""A task's folder is like the checkout, and only the fix lands."""

import os
import shutil

import pytest

from tests.runner.night import check, fix
from tests.support import Project

# Like git-crypt, it works only with a key in the git folder.
CIPHER = 'test -f "$(git rev-parse --git-dir)/git-crypt/keys/default" && tr a-zA-Z n-za-mN-ZA-M'


def land(night):
    night.run()
    night.cli("land")
    assert "good" in night.git("show", "HEAD:a.py")
    return night.git("show", "--format=", "--name-only", "HEAD").split()


def add_submodule(night):
    rates = Project(night.outside / "rates")
    rates.write("rate", "20\n")
    rates.commit()
    night.git("-c", "protocol.file.allow=always", "submodule", "add", str(rates.root), "rates")
    night.commit()


def test_only_the_fix_lands_whatever_is_staged(night):
    add_submodule(night)
    night.write(".gitignore", "node_modules/\nlocal.conf\n")
    night.write(".worktreeinclude", "local.conf\n")
    night.write("local.conf", "mine\n")
    strays = "echo TOKEN=made-up-value > .env; ln -s $OUT node_modules; ln -s $OUT away"
    work = f"echo '{{}}' > password_rules.json; {fix('a')}"
    night.add(
        "a",
        f"{strays}; {work}; git add -Af; git commit -qm All",
        setup="echo 1 > from-setup",
        verifier=f"echo 1 > from-test; test -f rates/rate && {check('a')}",
    )
    assert land(night) == ["a.py", "password_rules.json"]


def test_a_submodule_without_its_commit_blocks_before_the_agent_starts(night):
    add_submodule(night)
    night.add("a")
    night.git("update-index", "--cacheinfo", f"160000,{'1' * 40},rates")
    night.git("commit", "-m", "Move the submodule")
    night.run(code=1)
    assert "git submodule update" in str(night.task("a"))
    assert not night.prompts("a")


def test_modes_and_new_files_outside_the_cone_land(night):
    night.write("web/page", "A page.\n")
    night.write("old.sh", "true\n")
    work = "mkdir common; echo true > common/new.sh; chmod +x common/new.sh old.sh"
    verifier = f"{check('a')}; ./common/new.sh && ./old.sh && test ! -e web"
    night.add("a", f"{work}; {fix('a')}", verifier=verifier, tests=["!*.sh"])
    night.git("config", "core.fileMode", "false")
    night.git("sparse-checkout", "set", "--cone", "src")
    assert land(night) == ["a.py", "common/new.sh", "old.sh"]
    assert night.git("ls-tree", "-r", "HEAD").count("100755") == 2
    assert night.git("sparse-checkout", "list").split() == ["src"]


def test_a_fix_to_a_crlf_file_lands_under_a_later_rule(night):
    night.add("a", r"printf 'good\r\nrest\r\n' > a.py")
    for name in ("a.py", "b.py"):
        (night.root / name).write_bytes(b"bad\r\nrest\r\n")
        os.utime(night.root / name, (1, 1))
    night.commit()
    night.write(".gitattributes", "*.py text eol=lf\n")
    night.commit()
    night.write(".git/hooks/pre-commit", "#!/bin/sh\n").chmod(0o755)
    assert land(night) == ["a.py"]


@pytest.mark.parametrize("tool", ["stand-in", "git-crypt", "git-lfs"])
def test_filtered_files_are_as_in_the_checkout(night, tool):
    if tool == "stand-in":
        night.write(".git/git-crypt/keys/default", "made-up\n")
        for key, value in (("clean", CIPHER), ("smudge", CIPHER), ("required", "true")):
            night.git("config", f"filter.git-crypt.{key}", value)
    elif not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    else:
        night.git(*(("crypt", "init") if tool == "git-crypt" else ("lfs", "install", "--local")))
    night.write(".gitattributes", f"*.conf filter={'lfs' if tool == 'git-lfs' else 'git-crypt'}\n")
    night.write("live.conf", "mode=live\n")
    night.write("rate.conf", "rate=old\n")
    night.add(
        "a",
        f"git checkout .; find .git -name git-crypt > $OUT/keys; echo new > rate.conf; {fix('a')}",
        verifier=f"{check('a')}; grep -q live live.conf && grep -q new rate.conf",
    )
    assert land(night) == ["a.py", "rate.conf"]
    assert (night.root / "rate.conf").read_text() == "new\n"
    plain = night.git("hash-object", "--no-filters", "rate.conf")
    assert night.git("rev-parse", "HEAD:rate.conf") != plain
    assert not (night.outside / "keys").read_text()


def test_neighbours_all_land(night):
    night.write("test_all.py", "def test_old():\n    pass\n")
    night.write("CHANGELOG.md", "# Changes\n\n")
    test = r"printf '\n\ndef test_%s():\n    pass\n' $WROUGHT_TASK >> test_all.py"
    for name in "abc":
        night.add(name, f"{test}; echo '- Mend {name}' >> CHANGELOG.md; {fix(name)}")
    land(night)
    assert (night.root / "test_all.py").read_text().count("():\n    pass\n") == 4
    assert (night.root / "CHANGELOG.md").read_text().count("- Mend") == 3
