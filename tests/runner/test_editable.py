import os
import venv

import pytest

FINDER = """\
import sys
MAPPING = {{"shop": "{root}/src/shop"}}
sys.path.append(MAPPING["shop"].rpartition("/")[0])
"""
INSTALLS = {
    "path": {"__editable__.shop-1.pth": "{root}/src\n"},
    "finder": {"shop.pth": "import __editable___shop\n", "__editable___shop.py": FINDER},
}


@pytest.mark.parametrize(("install", "confined"), [("path", True), ("finder", False)])
def test_a_task_tests_its_own_code_under_an_editable_install(night, install, confined):
    night.confined = confined
    night.write(".gitignore", ".venv\n__pycache__\n")
    night.write("src/shop/__init__.py", "TOTAL = 21\n")
    night.write("tests/check.py", "import shop\n\nassert shop.TOTAL == 20\n")
    venv.create(night.root / ".venv", symlinks=True)
    site = next(night.root.glob(".venv/lib/python*/site-packages"))
    for name, text in INSTALLS[install].items():
        (site / name).write_text(text.format(root=night.root))
    mend = "echo 'TOTAL = 10 * 2' > src/shop/__init__.py; python tests/check.py && touch $OUT/seen"
    night.add("total", mend, verifier="python tests/check.py", max_iterations=1)

    output = night.run(env={"PATH": f"{night.root}/.venv/bin:{os.environ['PATH']}"})

    assert night.task("total")["loop"]["proof"] == "proven"
    assert "another checkout" not in output
    assert (night.outside / "seen").exists()
    night.cli("land")
    assert (night.root / "src/shop/__init__.py").read_text() == "TOTAL = 10 * 2\n"


def install_editable(night):
    night.write(".gitignore", ".venv\n__pycache__\n")
    night.write("src/shop.py", "TOTAL = 21\n")
    night.write("tests/check.py", "import shop\n\nassert shop.TOTAL == 20\n")
    venv.create(night.root / ".venv", symlinks=True)
    site = next(night.root.glob(".venv/lib/python*/site-packages"))
    (site / "shop.pth").write_text(f"{night.root}/src\n")
    night.write(".venv/bin/pytest", "#!/bin/sh\npython tests/check.py\n").chmod(0o755)


def test_the_checkouts_environment_serves_when_none_is_active(night, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    install_editable(night)
    night.add("total", "echo 'TOTAL = 10 * 2' > src/shop.py", verifier="pytest", max_iterations=1)
    assert "comes first on PATH" in night.run()
    assert night.task("total")["loop"]["proof"] == "proven"


def test_a_link_that_cannot_be_hidden_blocks_the_task(night):
    install_editable(night)
    night.add("total", verifier=f"PYTHONPATH=tests {night.root}/.venv/bin/python tests/check.py")
    night.run(code=1)
    assert night.task("total")["reason"].endswith("Add `src` to the command's PYTHONPATH.")
    assert night.prompts("total") == []
