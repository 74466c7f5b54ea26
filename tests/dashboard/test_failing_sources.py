"""The Redline dialog shows the test that the operator must check."""

from types import SimpleNamespace

import pytest

from tests.dashboard import scenes
from tests.dashboard.driving import watching
from wrought_tui.views.failing_sources import find_failing_sources

PYTHON = """\
class Cart:
    def test_total(self):
        assert wrong

class Tax:
    def test_total(self):
        assert right
"""
GO = "package tax\n\nfunc TestTotal(t *testing.T) {\n\tright()\n}\n"
JAVASCRIPT = 'describe("tax", () => {\n  it("adds up", () => { right() })\n})\n'


@pytest.mark.parametrize(
    ("name", "path", "text", "line"),
    [
        ("tests/test_a.py::Tax::test_total[1]", "tests/test_a.py", PYTHON, 6),
        ("test_b.Tax.test_total", "tests/test_b.py", PYTHON, 6),
        ("shop/tax::TestTotal/small", "tax/tax_test.go", GO, 3),
        ("a.test.js > tax > adds up", "web/a.test.js", JAVASCRIPT, 2),
    ],
)
def test_a_test_is_found_among_its_namesakes(project, name, path, text, line):
    project.write("tests/test_0.py", "def test_total():\n    assert wrong\n")
    project.write("../test_out.py", "def test_outside():\n    pass\n")
    project.write(path, text)
    run = SimpleNamespace(report=SimpleNamespace(failing=[name, "../test_out.py::test_outside"]))
    view = SimpleNamespace(project=project.root, loop=SimpleNamespace(last_run=run))
    [(found, test)] = find_failing_sources(view)
    assert (found, test.line, "right" in test.source) == (path, line, True)


async def test_a_small_dialog_has_the_short_name_and_the_source_as_text(tmp_path):
    scene = scenes.redline(tmp_path)
    body = "    # [bold]\x1b]0;x\x07\n    assert prices[i] == total(1005, 10) == 905\n"
    scene.project.write("test_basket.py", f"import basket\n\n\ndef {scenes.ROUNDS}():\n{body}")
    async with watching(scene.root, size=(80, 24)) as ui:
        await ui.press("a")
        await ui.sees("test_basket.py:4", "# [bold]", "    assert prices[i] == total(1005, 10)")
        await ui.sees(f" {scenes.ROUNDS}: assert 904 == 905", "First rule out")
        assert "\x1b" not in ui.text
        assert "test_basket.py::" not in ui.text
