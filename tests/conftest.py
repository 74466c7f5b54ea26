"""Every test gets its own HOME, and an environment with no trace of an agent."""

import compileall
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from tests.support import Project  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR", "PYTEST_")


def pytest_addoption(parser):
    parser.addoption("--rounds", type=int, default=10, help="kills in the random fault tests")


def pytest_configure(config):
    # The tests start the package hundreds of times, in processes that write no bytecode.
    compileall.compile_dir(config.rootpath / "wrought_tui", quiet=2)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        if not name.startswith(KEPT_VARIABLES):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    # Tests edit a file twice in one second, which a cached module would hide.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return folder


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "shop")
