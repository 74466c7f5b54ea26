"""Installs through which a worktree's tests would run another checkout's code."""

import os
import venv

import pytest

from tests.install.test_worktrees import add_worktree
from tests.support import Project
from wrought_tui.install.foreign_code import warn_of_foreign_code


@pytest.fixture
def worktree(project):
    project.write("src/shop/__init__.py", "")
    project.write(".gitignore", ".venv\nnode_modules\n")
    return add_worktree(project)


def make_venv(checkout):
    venv.create(checkout.root / ".venv", symlinks=True)
    return next(checkout.root.glob(".venv/lib/python*/site-packages"))


def activate(checkout):
    return {"PATH": f"{checkout.root}/.venv/bin:{os.environ['PATH']}"}


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("__editable__.shop-1.pth", "ROOT/src\n"),
        ("shop.egg-link", "ROOT/src\n."),
        ("__editable___shop_1_finder.py", "MAPPING = {'shop': 'ROOT/src/shop'}\n"),
    ],
)
def test_an_editable_install_is_foreign_only_in_the_other_checkout(
    project, worktree, name, content
):
    (make_venv(project) / name).write_text(content.replace("ROOT", str(project.root)))
    [warning] = warn_of_foreign_code(worktree.root, activate(project), "python -m pytest")
    assert name in warning
    assert "pip install -e ." in warning
    assert warn_of_foreign_code(project.root, activate(project), "python -m pytest") == []


@pytest.mark.parametrize(
    ("command", "warnings"),
    [
        ("sh check.sh", 1),
        ("PYTHONPATH=. python -m pytest", 1),
        ("echo 'unclosed", 1),
        ("PYTHONPATH=src python -m pytest", 0),
        ("PYTHONPATH=$PWD/src python -m pytest", 0),
        (".venv/bin/python -m pytest", 0),
        (". .venv/bin/activate && python -m pytest", 0),
        ("uv run pytest", 0),
    ],
)
def test_the_command_chooses_the_environment(project, worktree, command, warnings):
    for checkout in (project, worktree):
        (make_venv(checkout) / "shop.pth").write_text(f"{checkout.root}/src")
    assert len(warn_of_foreign_code(worktree.root, activate(project), command)) == warnings


def test_other_repositories_and_untracked_folders_are_not_foreign(project, worktree, tmp_path):
    library = Project(tmp_path / "library")
    library.write("library.py", "")
    library.commit()
    site = make_venv(project)
    (site / "other.pth").write_text(f"{library.root}\n.\nmissing\n\0\nimport os\n")
    assert warn_of_foreign_code(worktree.root, activate(project), "python -m pytest") == []


def test_pythonpath_is_named_at_start_in_a_second_clone(project, worktree, tmp_path):
    project.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone", git=False)
    said = clone.start("false", env={"PYTHONPATH": f"{project.root}/src"})
    assert f"Warning: PYTHONPATH points to {project.root}/src" in said


def test_shared_node_modules_are_foreign_only_with_a_workspace(project, worktree):
    modules = project.root / "node_modules"
    project.write("node_modules/.pnpm/left/index.js", "")
    link(modules / "left", ".pnpm/left")
    link(worktree.root / "node_modules", modules)
    assert warn_of_foreign_code(worktree.root, {}, "npm test") == []
    link(modules / "@shop/core", "../../src/shop")
    [warning] = warn_of_foreign_code(worktree.root, {}, "npm test")
    assert warning.startswith(f"{worktree.root}/node_modules points to {project.root}/src/shop")


def test_a_worktree_inside_the_main_checkout_meets_its_node_modules(project, worktree):
    link(project.root / "node_modules/shop", "../src/shop")
    inner = project.root / ".claude/worktrees/inner"
    project.git("worktree", "add", "-q", inner)
    [warning] = warn_of_foreign_code(inner, {}, "npm test")
    assert "npm install" in warning
    link(inner / "node_modules/shop", "../src/shop")
    assert warn_of_foreign_code(inner, {}, "npm test") == []


def test_python_dash_m_finds_a_top_level_package_here_first(project):
    project.write("shop/__init__.py", "")
    worktree = add_worktree(project)
    finder = make_venv(project) / "__editable___shop_1_finder.py"
    finder.write_text(f"MAPPING = {{'shop': '{project.root}/shop'}}")
    assert warn_of_foreign_code(worktree.root, activate(project), "python -m pytest") == []
    assert warn_of_foreign_code(worktree.root, activate(project), "python tests/run.py") != []


@pytest.mark.parametrize(
    ("command", "variables", "warnings"),
    [
        ("poetry run pytest", ["VIRTUAL_ENV"], 1),
        ("poetry run pytest", [], 0),
        ("hatch run pytest", ["VIRTUAL_ENV", "HATCH_ENV_ACTIVE"], 1),
        ("hatch run pytest", ["VIRTUAL_ENV"], 0),
    ],
)
def test_a_manager_may_keep_to_the_active_environment(
    project, worktree, command, variables, warnings
):
    for checkout in (project, worktree):
        (make_venv(checkout) / "shop.pth").write_text(f"{checkout.root}/src")
    environ = dict.fromkeys(variables, f"{project.root}/.venv")
    assert len(warn_of_foreign_code(worktree.root, environ, command)) == warnings
