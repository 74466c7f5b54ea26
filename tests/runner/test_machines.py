"""The GNU parallel recipe of docs/guide/ci.md, over an sshd of the test's own on the loopback."""

import os
import re
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
import tomlkit

from tests.support import Project, wait_for

DOC = Path(__file__).parents[2] / "docs/guide/ci.md"
HOSTS = ("build1", "build2")
TASKS = ("vat-rounding", "csv-export")
SSHD = shutil.which("sshd") or shutil.which("sshd", path="/usr/sbin:/usr/local/sbin")

pytestmark = [
    pytest.mark.installed,
    pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed"),
    pytest.mark.skipif(not (SSHD and shutil.which("ssh")), reason="OpenSSH is not installed"),
]

SERVER = """\
ListenAddress 127.0.0.1:{port}
HostKey {folder}/server
AuthorizedKeysFile {folder}/authorized_keys
AuthenticationMethods publickey
PidFile none
StrictModes no
PermitUserRC no
SetEnv HOME={folder}
"""
CLIENT = """\
HostName 127.0.0.1
Port {port}
IdentityFile {folder}/%n
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {folder}/known_hosts
StrictHostKeyChecking accept-new
BatchMode yes
LogLevel error
"""
LOGIN = """\
cd {home} && exec env -i HOME={home} TMPDIR={temp} PATH={path} PYTHONDONTWRITEBYTECODE=1 \\
    SHELL=/bin/sh sh -c "$SSH_ORIGINAL_COMMAND"
"""


def read_recipe():
    blocks = re.findall(r"^```sh\n(.*?)^```", DOC.read_text(), re.MULTILINE | re.DOTALL)
    (recipe,) = (block for block in blocks if "parallel --sshlogin" in block)
    return recipe


def make_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


def add_host(folder, home):
    """Return the line for authorized_keys. The key decides which home a login gets."""
    home.mkdir()
    words = {"home": home, "temp": os.environ["TMPDIR"], "path": os.environ["PATH"]}
    login = folder / f"{home.name}.sh"
    login.write_text(LOGIN.format(**{key: shlex.quote(str(word)) for key, word in words.items()}))
    return f'restrict,command="sh {login}" {make_key(folder / home.name)}'


@pytest.fixture
def ssh(tmp_path):
    """The command that reaches each of HOSTS, whose home is a folder of its name."""
    (folder := tmp_path / "ssh").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    make_key(folder / "server")
    (folder / "authorized_keys").write_text("".join(add_host(folder, tmp_path / h) for h in HOSTS))
    (folder / "sshd_config").write_text(SERVER.format(port=port, folder=folder))
    (folder / "ssh_config").write_text(CLIENT.format(port=port, folder=folder))
    argv, log = [SSHD, "-f", folder / "sshd_config"], folder / "sshd.log"
    # For root alone, sshd wants a folder that only the system's own service makes.
    problem = subprocess.run([*argv, "-t"], capture_output=True, text=True, check=False).stderr
    if "privilege separation" in problem.lower():
        pytest.skip(f"sshd can't run as root here: {problem.strip()}")
    log.touch()
    with subprocess.Popen([*argv, "-D", "-E", log]) as server:
        try:
            wait_for(lambda: "listening" in log.read_text() or server.poll() is not None, "sshd")
            assert server.poll() is None, log.read_text()
            yield f"ssh -F {folder}/ssh_config"
        finally:
            server.terminate()


def choose_agent(home, script):
    config = home / ".config/wrought-tui/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(tomlkit.dumps({"agent": script}))


def test_the_parallel_recipe_lands_what_the_hosts_fixed(project, ssh, home, tmp_path):
    for name in TASKS:
        project.write(f"{name}.py", 'value = "bad"\n')
    tasks = {name: {"verifier": f"grep good {name}.py"} for name in TASKS}
    project.write("night.toml", tomlkit.dumps({"tasks": tasks}))
    project.commit()
    project.git("config", "user.name", "Operator")
    project.git("config", "user.email", "operator@example.invalid")
    project.git("clone", "-q", "--bare", ".", origin := tmp_path / "origin.git")
    project.git("remote", "add", "origin", origin)
    turns = tmp_path / "turns"
    note_turn = f'echo "$WROUGHT_TASK" >> {turns}'
    choose_agent(home, f"{note_turn}; exit 1")
    for host in HOSTS:
        project.git("clone", "-q", origin, tmp_path / host / "shop")
        choose_agent(tmp_path / host, f'{note_turn}; echo \'value = "good"\' > "$WROUGHT_TASK.py"')

    recipe = project.spawn(["bash", "-e", "-c", read_recipe()], env={"PARALLEL_SSH": ssh})
    output = "".join(recipe.communicate(timeout=180))

    assert recipe.returncode == 0, output
    assert sorted(turns.read_text().split()) == sorted(TASKS), output
    landed = project.git("log", "--format=%(trailers:key=Wrought-Task,valueonly)").split()
    assert sorted(landed) == sorted(TASKS), output
    for name in TASKS:
        assert (project.root / f"{name}.py").read_text() == 'value = "good"\n'
    assert Project(origin, git=False).git("branch", "--list", "wrought/*").count("\n") == len(TASKS)
    assert project.git("status", "--porcelain") == ""
