"""The rules of confinement, with no sandbox."""

import os
from pathlib import Path

import pytest

from wrought_tui.config import config_path, read_config
from wrought_tui.errors import UserError
from wrought_tui.loop.results import Run, TestReport, TestResult
from wrought_tui.runner.queue.task_list import TaskList
from wrought_tui.runner.worker.comparison import find_losses, narrow
from wrought_tui.sandbox import private, protection, seatbelt, toolchains
from wrought_tui.sandbox.allow import read_users_allow
from wrought_tui.sandbox.policy import Policy, find_access, list_rules
from wrought_tui.system.files import write_atomically
from wrought_tui.task.spec import Allow


def make(top, *names):
    for name in names:
        write_atomically(top / name, b"", mode=0o755, sync=False)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("allow = 1", "`allow` is 1"),
        ("allow.port = [1]", "unknown key `allow.port`"),
        ("allow.ports = 5432", "`allow.ports` is 5432"),
        ("allow.ports = [0]", "`allow.ports`"),
        ("allow.ports = [true]", "`allow.ports`"),
        ('allow.secrets = ["A=b"]', "`allow.secrets`"),
        ('allow.read = ["data"]', "`allow.read`"),
        ('allow.network = "yes"', "`allow.network`"),
        ('allow.read = ["~"]', "`allow.read` names"),
        ('allow.read = ["/"]', "`allow.read` names"),
        ('allow.read = ["~/.ssh/id"]', "`allow.read` names"),
        ('allow.read = ["~/data/../.aws"]', "`allow.read` names"),
        ('allow.read = ["~/keys"]', "`allow.read` names"),
        ('allow.write = ["CHECKOUT/.git"]', "`allow.write` names"),
        ("confine = false", "`confine` can't be set in a list"),
    ],
)
def test_a_bad_allow_in_a_list_names_its_key(tmp_path, home, line, complaint):
    (home / "keys").symlink_to(".ssh")
    path = tmp_path / "night.toml"
    path.write_text(f'[tasks.vat]\nverifier = "true"\n{line.replace("CHECKOUT", str(tmp_path))}')
    with pytest.raises(UserError, match=complaint):
        TaskList(tmp_path, [path], {})


def test_the_config_may_name_a_dot_folder(home):
    write_atomically(config_path(), b'allow = { read = ["~/.aws"] }')
    assert read_users_allow(read_config()) == Allow(read=(f"{home}/.aws",))


def test_toolchains_are_read_and_nothing_beside_them(home, tmp_path):
    checkout, top = home / "shop", tmp_path / "worktree"
    readable = (
        *(".cargo/bin/cargo", ".rustup/settings.toml", ".pyenv/shims/python", ".pyenv/versions/3"),
        *(".nvm/versions/node/v22/bin/node", ".nvm/versions/node/v22/lib/npm.js", "sdk/go/VERSION"),
        *(".local/bin/uv", ".local/pipx/venvs/tox/pyvenv.cfg", ".config/pip/pip.conf"),
        *("shop/.venv/bin/pytest", "shop/.venv/lib/pytest.py", "shop/bin/test", "blog/bin/serve"),
    )
    hidden = (
        *(".cargo/credentials.toml", ".nvm/versions/node/v22/etc/npmrc", ".ssh/id", ".npmrc"),
        *(".local/lib/notes", ".local/share/keyring", ".config/gh/hosts.yml"),
        *("shop/.env", "shop/lib/new.py", "blog/.git/HEAD", "blog/lib/secrets.rb", "notes.txt"),
    )
    make(home, *readable, *hidden, "sdk/go/bin/go", "sdk/go/pkg/tool/vet")
    make(home, ".local/pipx/venvs/tox/bin/tox")
    (home / ".npmrc").write_text("//registry.example.invalid/:_authToken=made-up")
    (home / ".local/bin/tox").symlink_to("../pipx/venvs/tox/bin/tox")
    (top / ".venv/bin").mkdir(parents=True)
    (top / ".venv/bin/python").symlink_to(home / ".ssh/id")
    (top / "tools").symlink_to(home / ".ssh")
    folders = [name.rpartition("/")[0] for name in readable if "/bin/" in name or "shims" in name]
    folders += ["sdk/go/bin", "", top / ".venv/bin", top / "tools"]
    path = os.pathsep.join(str(home / folder) for folder in folders)
    tools = toolchains.find_toolchains(path, top, checkout)
    masked = (home, *toolchains.find_credentials(tools))
    rules = list_rules(Policy(top, tmp_path / "own", read=tuple(tools), hidden=masked))
    found = {name: find_access(rules, home / name) for name in (*readable, *hidden)}
    assert found == dict.fromkeys(readable, "read") | dict.fromkeys(hidden, "hidden")


def test_caches_and_sockets_outside_lose_their_variables():
    policy = Policy(Path("/w"), Path("/own"))
    gone = ("SSH_AUTH_SOCK", "XDG_CACHE_HOME", "CARGO_HOME", "GOMODCACHE", "npm_config_cache")
    kept = {"RUSTUP_HOME": "/r", "CACHE_URL": "redis://localhost", "UV_CACHE_DIR": "/w/cache"}
    env = private.redirect_variables(dict.fromkeys(gone, "/home/x") | kept, policy)
    assert env == kept | {"HOME": "/own/home", "TMPDIR": "/own/tmp"}


def test_no_planted_link_is_followed_in_the_private_home(home, tmp_path):
    make(home, "data/rates/2030", "precious/rates/2030")
    policy = Policy(tmp_path / "top", tmp_path / "own", read=(home / "data/rates",))
    policy.home.mkdir(parents=True)
    (policy.home / "data").symlink_to(home / "precious")
    private.link_home(policy, list_rules(policy))
    assert not (home / "precious/rates").is_symlink()
    assert (home / "precious/rates/2030").exists()


def test_a_protected_link_is_put_back_and_no_placeholder_stays(tmp_path):
    (tmp_path / ".codex").symlink_to("/elsewhere")
    names = (".codex", ".mcp.json", "docs/capsules")
    with protection.hold_places(
        Policy(tmp_path, tmp_path, protected=(*map(tmp_path.joinpath, names),))
    ):
        assert (tmp_path / "docs/capsules").is_dir()
        (tmp_path / ".codex").unlink()
        make(tmp_path, ".codex/config.toml")
    assert {path.name: os.readlink(path) for path in tmp_path.iterdir()} == {".codex": "/elsewhere"}


def test_the_profile_for_macos_denies_after_it_allows():
    top = Path('/Users/a/"w"')
    policy = Policy(top, Path("/own"), protected=(top / ".claude",), ports=(5432,))
    rules = {Path("/opt"): "read", Path("/opt/shop"): "hidden", top: "write"}
    profile = seatbelt.build_profile(policy, rules, {5432, 6379})
    assert profile.startswith("(version 1)\n(deny default)\n")
    assert profile.count("(") == profile.count(")")
    in_order = (
        '(deny network-outbound (remote ip "localhost:6379"))',
        '(deny file-write* (subpath "/opt"))',
        '(deny file-read-data file-write* (subpath "/opt/shop"))',
        r'network-outbound (subpath "/Users/a/\"w\""))',
        r'(deny file-write* (subpath "/Users/a/\"w\"/.claude"))',
    )
    assert sorted(in_order, key=profile.index) == list(in_order)
    assert "5432" not in profile
    assert '"*:*"' not in profile
    assert '(remote ip "*:*")' in seatbelt.build_profile(
        policy._replace(network=True), rules, set()
    )


def failing(*names, outcome="fail"):
    return Run(outcome=outcome, report=TestReport(failures=[TestResult(name=n) for n in names]))


@pytest.mark.parametrize(
    ("confined", "free", "lost"),
    [
        (failing("bug"), failing("bug"), set()),
        (failing(), failing(), set()),
        (failing("bug"), failing(), set()),
        (failing("bug", "db"), failing("bug"), {"db"}),
        (failing("db"), failing(outcome="timeout"), set()),
        (failing(), failing(outcome="pass"), {""}),
        (failing(), failing("bug"), {""}),
        (failing(outcome="cannot_start"), failing(), {""}),
    ],
)
def test_what_fails_only_when_confined(confined, free, lost):
    assert find_losses(confined, free) == lost


def test_the_narrowest_allowance_is_found():
    suspects = [
        *(Allow(ports=(n,)) for n in range(1, 9)),
        Allow(secrets=("DB",)),
        Allow(network=True),
    ]

    def suffices(parts):
        has_port = Allow(ports=(3,)) in parts or Allow(network=True) in parts
        return has_port and Allow(secrets=("DB",)) in parts

    assert narrow(suffices, suspects) == (Allow(ports=(3,)), Allow(secrets=("DB",)))
