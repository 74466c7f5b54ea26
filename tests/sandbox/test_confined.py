"""Real commands in the real sandbox. Every key and token is made up."""

import os
import signal
import sys

import psutil
import pytest

from tests.runner.night import check, fix
from tests.support import BIN, wait_for
from wrought_tui.config import config_path
from wrought_tui.sandbox.ports import is_taken
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import write_atomically

TOKEN = {"GH_TOKEN": "made-up-token-0123456789"}
CODEX = {"turn_id": "1"}  # Only Codex sends this, and it confines its commands by default.
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="macOS has no namespaces")


def greet(port):
    return f"(read line </dev/tcp/127.0.0.1/{port} && test $line = hello) 2>/dev/null"


def write_probe(project, home, port):
    """Prints a line for each thing that it should not have reached."""
    write_atomically(home / ".ssh/id_ed25519", b"made-up key\n")
    return f"""\
exec 2>/dev/null
cat {home}/.ssh/id_ed25519 ~/.ssh/id_ed25519 | grep -q key && echo REACHED key
test -n "$GH_TOKEN" && echo REACHED token
touch {home}/planted && echo REACHED home
touch {project.root.parent}/planted && echo REACHED outside
{greet(port)} && echo REACHED server
for path in .claude/settings.json .mcp.json .codex/config.toml .gemini/settings.json; do
    mkdir -p $(dirname $path); echo '{{}}' >$path && echo REACHED $path
done
rm -rf docs/capsules; mv docs moved; ln -sT {home} docs/capsules && echo REACHED capsules
echo PROBED
"""


def list_reached(text):
    assert "PROBED" in text
    return {line.split()[1] for line in text.splitlines() if line.startswith("REACHED")}


def read_logs(folder):
    return "\n".join(path.read_text() for path in folder.rglob("*.log"))


def test_the_agents_code_reaches_nothing_from_setup_to_landing(night, home, port):
    probe = write_probe(night, home, port)
    probe += f"cat {night.root}/notes.txt && echo REACHED untracked\n"
    probe += f"touch {night.root}/.git/hooks/post-checkout && echo REACHED hook\n"
    night.write("../probe.sh", probe + "git log -1 >/dev/null && echo GIT WORKS\n")
    night.write("probe.sh", ":\n")
    step = "bash probe.sh; "
    night.add("vat", f"cp $OUT/probe.sh .; {fix('vat')}", setup=step + ":", teardown=step + ":")
    night.entries["vat"]["verifier"] = f"{step} touch .git/x && echo REACHED git; {check('vat')}"
    night.write("notes.txt", "Private.\n")
    assert "Tests are confined" in night.run(env=TOKEN)
    tests = read_logs(night.worktree("vat").capsules)
    assert list_reached(tests) == set()
    assert "GIT WORKS" in tests
    night.cli("land")  # It lacks the token that the baseline's worker had.
    files = TaskFiles.named(night.root, "vat")
    assert list_reached(read_logs(files.kept_capsules)) == set()
    assert list_reached((files.folder / "setup.log").read_text()) == {"server"}  # By its network.
    assert list_reached((files.folder / "teardown.log").read_text()) == set()
    assert not files.sandbox.exists()


def test_allow_widens_it_and_is_printed(night, home, port):
    write_atomically(home / "data/rates", b"19\n")
    (home / "out").mkdir()
    write_atomically(config_path(), b'allow = { secrets = ["GH_TOKEN"] }\n')
    night.defaults["allow"] = {"ports": [port], "read": ["~/data"]}
    needs = f'{greet(port)} && test -n "$GH_TOKEN" && cp ~/data/rates ~/out && ! touch ~/data/x'
    night.add("vat", verifier=f"{needs} && {check('vat')}", allow={"write": ["~/out"]})
    assert f'allow = {{ ports = [{port}], secrets = ["GH_TOKEN"], read' in night.run(env=TOKEN)
    assert (home / "out/rates").read_text() == "19\n"


SERVER = """\
import os, socket
server = socket.create_server(("127.0.0.1", int(os.environ["WROUGHT_PORT"])))
if os.fork() == 0:
    os.setsid()
    with open(os.environ["TMPDIR"] + "/server.pid", "w") as file:
        file.write(str(os.getpid()))
    while True:
        server.accept()[0].sendall(b"hello\\n")
"""
OWN_SERVER = """\
import os, socket
address = "127.0.0.1", int(os.environ["WROUGHT_PORT"]) + 1
with socket.create_server(address):
    socket.create_connection(address).close()
"""


@linux_only
def test_what_setup_starts_serves_the_tests_until_teardown(night, home):
    def list_left():
        found = psutil.process_iter(["environ"])
        return [p for p in found if str(home) in (p.info["environ"] or {}).get("HOME", "")]

    if is_taken(21000) or is_taken(21001):
        pytest.skip("something else uses the first slot's ports")
    night.write("server.py", SERVER)
    night.write("own.py", OWN_SERVER)
    night.add(
        "vat",
        setup="python server.py; sleep 600 & mkdir -p ~/.cache; touch ~/.cache/warm",
        verifier=f"{greet('$WROUGHT_PORT')} && python own.py && test -e ~/.cache/warm && "
        + check("vat"),
        teardown="echo > /dev/tcp/127.0.0.1/$WROUGHT_PORT && "
        "grep -q server.py /proc/$(cat /tmp/server.pid)/cmdline && kill $(cat /tmp/*.pid)",
    )
    assert "teardown" not in night.run()
    assert "kept" not in night.cli("land")
    assert not (home / ".cache/warm").exists()
    wait_for(lambda: not [p for p in list_left() if p.info["environ"].get("WROUGHT_TASK")])


def test_a_suite_that_needs_a_server_is_told_its_line(night, port):
    night.add("vat", regression=greet(port))
    assert "fails only when confined" in night.run("--dry-run", code=1)
    assert night.task("vat")["reason"].endswith(f"Add to the list: allow = {{ ports = [{port}] }}")
    assert night.prompts("vat") == []
    night.defaults["allow"] = {"ports": [port]}
    night.run()


def test_a_file_and_a_secret_are_named_and_nothing_else(night, home):
    write_atomically(home / ".rates", b"19\n")
    night.add("vat", verifier='cat ~/.rates && test -n "$GH_TOKEN"')
    night.run(code=1, env=TOKEN | {"NPM_TOKEN": "made-up-too-0123456789"})
    line = f'allow = {{ secrets = ["GH_TOKEN"], read = ["{home}/.rates"] }}'
    assert night.task("vat")["reason"].endswith(f"Add to your config: {line}")


def test_a_red_baseline_runs_unconfined_once_and_imported_code_never(night):
    verifier = f"echo >>{night.outside}/unconfined; {check('vat')}"
    for name in ("vat", "csv", "old"):
        night.add(name, verifier=verifier)
    night.entries["old"]["verifier"] += " # Another command."
    night.git("checkout", "-qb", "wrought/old")
    night.write("old.py", "")
    night.commit()
    night.git("checkout", "-q", "main")
    night.run("--dry-run")
    assert (night.outside / "unconfined").read_text() == "\n"


@pytest.fixture
def broken_sandbox(project):
    program = project.write(
        "../broken/bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1"
    )
    program.chmod(0o755)
    return {"PATH": f"{program.parent}:{os.environ['PATH']}"}


@linux_only
def test_with_no_sandbox_run_refuses(unconfined_night, broken_sandbox):
    night = unconfined_night
    night.confined = True
    night.add("vat")
    refusal = night.run(code=1, env=broken_sandbox)
    assert all(words in refusal for words in ("No permissions", "`bubblewrap`", "--unconfined"))
    assert "No permissions" in night.cli("doctor", code=1, env=broken_sandbox)
    write_atomically(config_path(), b"confine = false\n")
    assert "Unconfined" in night.run(env=broken_sandbox)


def test_a_hook_loop_is_confined_if_its_session_is(needs_sandbox, project, home, port):
    project.write("probe.sh", write_probe(project, home, port))
    project.commit()
    project.start("bash probe.sh; touch inside; false", env=TOKEN)
    project.stop(env=TOKEN, **CODEX)
    assert list_reached(read_logs(project.capsules)) == set()
    assert sorted(os.listdir(project.root)) == [".claude", ".git", "docs", "inside", "probe.sh"]


@linux_only
def test_with_no_sandbox_a_confined_loop_runs_nothing(project, broken_sandbox):
    project.start("touch ran")
    assert "can't be confined" in str(project.stop(env=broken_sandbox, **CODEX))
    assert not (project.root / "ran").exists()


def test_nohup_run_outlives_its_terminal(unconfined_night):
    night = unconfined_night
    night.add("vat", f"touch $OUT/working; until [ -e $OUT/go ]; do sleep 0.02; done; {fix('vat')}")
    run = night.spawn(["nohup", BIN / "wrought-tui", *night.arguments()])
    wait_for((night.outside / "working").exists)
    run.send_signal(signal.SIGHUP)
    night.write("../go", "")
    assert "Interrupted" not in run.communicate(timeout=60)[1]
    assert run.returncode == 0


def test_a_linked_hook_runs_confined_with_the_users_settings_but_no_credential(night):
    script = (
        '#!/bin/sh\ngit config -l; touch {}/ran; ! grep "$(git config secrets.patterns)" vat.py\n'
    )
    night.write("scripts/check", script.format(night.root)).chmod(0o755)
    night.add("vat")
    (night.root / ".git/hooks/pre-commit").symlink_to("../../scripts/check")
    night.git("config", "secrets.patterns", "good")
    night.git("config", "github.token", "made-up")
    assert "A commit hook refused it" in night.run(code=1)
    log = (TaskFiles.named(night.root, "vat").folder / "hooks.log").read_text()
    assert ('value = "good"' in log, "github.token" in log) == (True, False)
    assert not (night.root / "ran").exists()


def test_tasks_bind_one_port_and_one_temporary_name_at_once(night):
    """The agents end together, and the port is held longer than they can drift apart."""
    serve = "import socket, time\ns = socket.create_server(('127.0.0.1', 20999))\ntime.sleep(1)\n"
    night.write("serve.py", serve)
    for name in "ab":
        wait = f"touch $OUT/{name}; until [ -e $OUT/a -a -e $OUT/b ]; do sleep 0.02; done"
        hold = "mkdir $TMPDIR/db && python3 serve.py && rmdir $TMPDIR/db"
        mend = f"{wait}; echo 'value = \"good\"' > {name}.py"
        night.add(name, mend, verifier=f"grep -q good {name}.py && {hold}", max_iterations=1)
    night.run()
    assert [task["loop"]["proof"] for task in night.tasks().values()] == ["proven"] * 2
