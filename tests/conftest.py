"""Every test gets its own HOME and TMPDIR, outside any project, and a clean environment."""

import compileall
import os
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from tests import forked  # noqa: E402
from tests.support import Project  # noqa: E402
from wrought_tui.system.paths import PROJECT_SIGNS  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

KEPT_VARIABLES = ("PATH", "LANG")


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=10, help="kills in the random fault tests")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests spend half their time waiting."""
    return (os.cpu_count() or 1) + 1


def is_in_a_project(folder):
    folder = Path(folder).resolve()
    places = (folder, *folder.parents)
    return any(os.path.lexists(place / name) for place in places for name in PROJECT_SIGNS)


def move_temp_out_of_projects(config):
    """A test with no `.git` of its own would take one further up for its project."""
    given = config.option.basetemp  # pytest empties this folder, so only its parents matter
    root = os.environ.get("PYTEST_DEBUG_TEMPROOT") or tempfile.gettempdir()
    if not is_in_a_project(Path(given).resolve().parent if given else root):
        return
    for folder in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
        if os.access(folder, os.W_OK) and not is_in_a_project(folder):
            config.option.basetemp = None
            os.environ["PYTEST_DEBUG_TEMPROOT"] = folder
            print(f"{given or root} is inside a project, so the tests use {folder}.")
            return
    raise pytest.UsageError("Set TMPDIR to a folder with no .git or .wrought above it.")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # xdist gives each worker a folder inside ours
        move_temp_out_of_projects(config)
    # The tests start the package hundreds of times, in processes that write no bytecode.
    compileall.compile_dir(config.rootpath / "wrought_tui", quiet=2)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    # pytest sets this again after the fixtures have run.
    os.environ.pop("PYTEST_CURRENT_TEST", None)


@pytest.fixture(autouse=True, scope="session")
def fork_server():
    """Started before any test's own TMPDIR, whose path is too long for a socket."""
    forked.start_server()


@pytest.fixture(scope="session")
def sandboxes(tmp_path_factory):
    """A folder of their own, since `mktemp` lists the one that it is in at every call."""
    return tmp_path_factory.mktemp("own")


@pytest.fixture(autouse=True)
def home(sandboxes, monkeypatch):
    folder, temp = (Path(tempfile.mkdtemp(prefix=name, dir=sandboxes)) for name in "ht")
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", str(temp))
    monkeypatch.setattr(tempfile, "tempdir", str(temp))
    # Tests edit a file twice in one second, which a cached module would hide.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    # Loading this suite's plugins would be most of the time of a pytest that a test runs.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    # This one collects garbage five times at the exit, which is a fifth of the rest.
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:unraisableexception")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return folder


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "shop")


@pytest.fixture
def rounds(request):
    return request.config.getoption("--rounds")
