"""The suite's own sandbox, which conftest.py sets up."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from wrought_tui.system.paths import find_project


def test_a_test_sees_no_pytest_variable_and_no_project(tmp_path, tmp_path_factory):
    variables = [name for name in os.environ if name.startswith("PYTEST_")]
    assert variables == ["PYTEST_DISABLE_PLUGIN_AUTOLOAD", "PYTEST_ADDOPTS"]
    assert os.environ["PYTEST_ADDOPTS"] == "-p no:unraisableexception"
    assert find_project(tmp_path) == tmp_path.resolve()
    assert tempfile.gettempdir() == os.environ["TMPDIR"]
    assert Path(tempfile.gettempdir()).is_relative_to(tmp_path_factory.getbasetemp())


def test_that_holds_with_a_project_above_the_temp_folder(tmp_path, pytestconfig):
    (tmp_path / ".git").mkdir()
    test = f"{__file__}::test_a_test_sees_no_pytest_variable_and_no_project"
    options = ("-p", "no:cacheprovider", f"--basetemp={tmp_path / 'temp'}")
    subprocess.run(
        [sys.executable, "-m", "pytest", *options, test],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"PYTEST_ADDOPTS": "-q"},
        check=True,
    )
    assert [path.name for path in tmp_path.iterdir()] == [".git"]
