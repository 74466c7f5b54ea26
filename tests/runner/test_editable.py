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
