from pathlib import Path

import pytest

from wrought_tui.errors import UserError
from wrought_tui.interop.dot_wrought import DotWrought, read_dot_wrought


def marker(root, text, encoding="utf-8"):
    (root / ".wrought").write_bytes(text.encode(encoding))
    return read_dot_wrought(root)


def test_the_marker_that_wrought_writes():
    root = Path(__file__).parents[1] / "fixtures/wrought/active"
    assert read_dot_wrought(root) == DotWrought(5, 300.0, "none", "tests/")


def test_absent_settings(tmp_path):
    assert read_dot_wrought(tmp_path) == DotWrought(None, None, "none", "tests/")
    assert marker(tmp_path, "verifier_max_loops=none\nverifier_timeout=\nprose") == DotWrought()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_as_editors_save_it(tmp_path, encoding, ending):
    lines = ["verifier_max_loops=7", "verifier_type=pytest", "verifier_test_path='my café/#1'"]
    assert marker(tmp_path, ending.join(lines), encoding) == DotWrought(
        7, None, "pytest", "my café/#1"
    )


@pytest.mark.parametrize(
    "line",
    [
        '  verifier_max_loops = "7"  ',
        "verifier_max_loops=“7”",
        "verifier_max_loops=\u00a07.0 # was 5",
        "export VERIFIER_MAX_LOOPS='7'",
        "verifier_max_loops: 7",
        "verifier_max_loops=bad\nverifier_max_loops=7\n# verifier_max_loops=9",
    ],
)
def test_as_people_type_it(tmp_path, line):
    assert marker(tmp_path, line).max_loops == 7


@pytest.mark.parametrize("value", ["90", "90s", '"90 seconds"', "1.5m", "90.0"])
def test_durations(tmp_path, value):
    assert marker(tmp_path, f"verifier_timeout={value}").timeout == 90


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("verifier_max_loops", value) for value in ("five", "0", "-1", "2.5", "1001", "1.000")),
        *(("verifier_timeout", value) for value in ("soon", "0", "inf", "1,200", "1.200", "5ms")),
    ],
)
def test_a_bad_value_is_named(tmp_path, key, value):
    with pytest.raises(UserError, match=rf'\.wrought, line 2: {key} is "{value}"\. Change it to'):
        marker(tmp_path, f"# settings\r\n{key}={value}")


@pytest.mark.parametrize("value", ["Pytest", "pytest.", "ｐｙｔｅｓｔ"])
def test_keywords(tmp_path, value):
    assert marker(tmp_path, f"verifier_type={value}").verifier_type == "pytest"


def test_utf16_without_a_bom_is_not_read_as_empty(tmp_path):
    with pytest.raises(UserError, match="Save it as UTF-8"):
        marker(tmp_path, "verifier_max_loops=7", "utf-16-le")
