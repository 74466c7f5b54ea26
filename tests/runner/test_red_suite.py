"""With no verifier given, a suite's other failures hold up no fix, and prove none."""

import pytest

from tests.runner.night import fix

TEST = "def test_{0}():\n    assert __import__('{0}').value == 'good'\n"


def add_test(name):
    return f'printf "{TEST.format(name)}" > test_{name}.py'


@pytest.fixture(autouse=True)
def _red_suite(night):
    night.write(".gitignore", "__pycache__/\n.pytest_cache/\n")
    night.write("pager.py", 'value = "bad"\n')
    night.write("test_pager.py", TEST.format("pager"))
    night.write("cart.py", 'value = "good"\n')
    night.write("test_cart.py", TEST.format("cart"))


def add(night, name, *scripts):
    night.add(name, *scripts)
    night.entries[name] = {"prompt": f"The {name} is off.", "second_tests": False}


def test_fixes_land_beside_a_failure_that_is_not_theirs(night):
    night.write("test_tax.py", TEST.format("tax"))
    breaks_cart = f"{fix('vat')}; echo 'value = 0' > cart.py"
    add(night, "vat", add_test("vat"), breaks_cart, "git checkout -q cart.py")
    add(night, "tax")
    preview = night.run("--dry-run")
    assert "ignored: test_pager.py::test_pager, test_tax.py::test_tax." in preview
    assert "1 old failure mended" in night.run()
    loops = {name: task["loop"] for name, task in night.tasks().items()}
    assert [row["result"] for row in loops["vat"]["history"]] == ["fail", "pass"]
    assert [loop["proof"] for loop in loops.values()] == ["proven", "proven"]
    opening, _, feedback = night.prompts("vat")
    assert "test_pager.py::test_pager, test_tax.py::test_tax. They are set aside" in opening
    assert "Newly broken: test_cart.py::test_cart\n" in feedback
    report = night.cli("report", "--loop", "tax")
    assert "Without the fix, these fail: test_tax.py::test_tax." in report.replace("\\", "")
    night.git("commit", "-qm", "Move HEAD", "--allow-empty")
    night.cli("land")
    assert night.git("show", "HEAD:vat.py", "HEAD:tax.py").count("good") == 2


def test_an_old_failure_shows_no_fix(night):
    add(night, "vat")
    night.run(code=1)
    assert night.task("vat")["loop"]["proof"] == "unproven"


def test_a_known_failure_cannot_be_edited_away(night):
    add(night, "pager", "echo 'def test_pager(): pass' > test_pager.py; echo 'x = 1' >> cart.py")
    night.run("--max-iterations", "1", code=1)
    assert "only because tests were edited" in night.task("pager")["loop"]["reason"]


def test_a_later_task_may_not_undo_a_mended_failure(night):
    night.write("pager.py", "from cart import size\nvalue = 'bad'\n")
    night.write("cart.py", "value = 'good'\n\n\n\nsize = 1\n")
    mend = "echo \"from cart import size; value = 'good' * size\" > pager.py"
    add(night, "mend", mend)
    add(night, "vat", f"{fix('vat')}; {add_test('vat')}; sed -i.tmp s/1/2/ cart.py; rm *.tmp")
    night.run("--max-iterations", "1", code=1)
    assert [task["ready"] for task in night.tasks().values()] == [True, False]


def test_a_verifier_that_is_given_must_pass_whole(night):
    add(night, "vat", f"{fix('vat')}; {add_test('vat')}")
    night.run("--verifier", "pytest -q", "--max-iterations", "1", code=1)
    assert night.task("vat")["loop"]["proof"] is None
    assert "`verifier` changed" in night.run("--max-iterations", "1")
    assert (night.task("vat")["loop"]["proof"], len(night.prompts("vat"))) == ("proven", 2)


LUCK = """\
def test_luck():
    side = "new" if "x = 1" in open("vat.py").read() else "old"
    with open({log!r}, "a+") as log:
        log.seek(0)
        earlier = log.read().split()
        print(side, file=log)
    assert {passes}
"""


@pytest.mark.parametrize(
    "passes",
    [
        pytest.param("len(earlier) % 2", id="in every other run"),
        # It fails all through the baseline, and in the first run without the change.
        pytest.param("side == 'new' or 'new old' in ' '.join(earlier)", id="only late"),
    ],
)
def test_an_old_failure_that_comes_and_goes_proves_nothing(night, passes):
    night.write("test_luck.py", LUCK.format(log=str(night.outside / "runs"), passes=passes))
    add(night, "vat", "echo 'x = 1' >> vat.py")
    night.run("--max-iterations", "1", code=1)
    assert night.task("vat")["loop"]["proof"] != "proven"


@pytest.mark.parametrize(
    ("path", "text", "code"),
    [
        ("test_new.py", "def test_new():\n    assert 0\n", 0),
        ("pager.py", "import vat\nvalue = 'good' if vat.value == 'bad' else ''\n", 1),
    ],
)
def test_a_landing_sets_aside_what_fails_on_the_commit_before(night, path, text, code):
    add(night, "vat", f"{fix('vat')}; {add_test('vat')}")
    night.run()
    night.write(path, text)
    night.commit()
    night.cli("land", code=code)
