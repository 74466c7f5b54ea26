import json
import time

import pytest

from wrought_tui.evidence.change.split import split_change

PY_TEST = "def test_it():\n    assert f()\n"
JS_TEST = "test('it', () => {});\n"
MAKEFILE = """\
.PHONY: serve test
CHECK := sh tools/check.sh
SOURCES = a.c \\
\tsrc/b.c
test: build src/c.c
\t$(CHECK)
build:
\t@./gen.py
serve:
\tpython app.py
"""
PACKAGE = json.dumps(
    {
        "files": ["lib/a.js"],
        "scripts": {
            "start": "node server.js",
            "pretest": "./lint.sh",
            "test": "run-s unit:*",
            "unit:all": "node tools/check.js",
        },
    },
    indent=2,
)


class Files:
    def __init__(self, old, new):
        self.old, self.new = old, old | new
        self.searches = 0

    def read_old(self, path):
        return self.old.get(path, "")

    def read_new(self, path):
        return self.new.get(path, "")

    def search_old(self, *texts):
        self.searches += 1
        lines = ((path, line) for path, body in self.old.items() for line in body.split("\n"))
        return [(path, line) for path, line in lines if any(text in line for text in texts)]


def sort(new, old=None, command="pytest", globs=(), checker=False):
    """Return the side of each changed file, joined by spaces."""
    split = split_change(list(new), Files(old or {}, new), command, globs, checker=checker)
    assert sorted(split.tests + split.code) == sorted(new)
    sides = dict.fromkeys(split.tests, "test") | dict.fromkeys(split.guessed, "either")
    return " ".join(sides.get(path, "code") for path in new)


BY_NAME = {
    "test": """tests/test_a.py tests/helpers.py pkg/a_test.py conftest.py pytest.ini tox.ini
        sitecustomize.py hook.pth test/a.js src/a.spec.ts src/__snapshots__/a.snap jest.config.js
        a_test.go pkg/testdata/in.txt tests/fixtures/app/package.json tests/app/uv.lock""",
    "either": """Makefile rules.mk tsconfig.json vite.config.ts .babelrc data/expected.txt
        pkg/testdata/app/package.json""",
    "code": """pkg/a.py pkg/latest.py pkg/contest.py index.js lib/inspect.js a.go go.mod go.sum
        README.md docs/test_plan.md CHANGELOG requirements.txt rates.json uv.lock""",
}


@pytest.mark.parametrize(
    ("path", "side"), [(path, side) for side, paths in BY_NAME.items() for path in paths.split()]
)
def test_a_name_gives_the_side(path, side):
    assert sort({path: ""}) == side


@pytest.mark.parametrize(
    ("path", "text", "user", "line", "side"),
    [
        ("web/test.py", "", "web/app.py", "from .test import Client", "code"),
        ("web/test.py", "# Use it. Call test(x).", "web/app.py", "from .test import C", "code"),
        ("web/test.py", PY_TEST, "web/app.py", "from .test import Client", "test"),
        ("web/test.py", "", "tests/test_a.py", "from web.test import Client", "test"),
        ("web/test.py", "", "web/app.py", "import latest", "test"),
        ("web/test.py", "", "web/app.py", "x = test", "test"),
        ("tests/util.py", "", "web/app.py", "from tests import util", "test"),
        ("web/fixtures/a.py", "", "web/app.py", "from web.fixtures import a", "code"),
        ("web/fixtures/a.py", "", "web/app.py", "from web.fixtures import b", "test"),
        ("web/fixtures/a(.py", "", "web/app.py", "from web.fixtures import b", "test"),
        ("src/spec/index.js", "re.test(x)", "src/a.js", "require('./spec')", "code"),
        ("src/spec/a.js", "", "src/b.js", "} from './spec/a';", "code"),
        ("src/spec/a.js", JS_TEST, "src/b.js", "import a from './spec/a';", "test"),
        ("api/spec/a.go", "", "main.go", '\t"example.com/api/spec"', "code"),
        ("api/spec/a.go", "", "main.go", '\tv1 "example.com/api/spec"', "code"),
        ("api/spec/a_test.go", "", "main.go", '\t"example.com/api/spec"', "test"),
    ],
)
def test_a_file_with_a_tests_name_is_code_if_code_imports_it(path, text, user, line, side):
    assert sort({path: text}, {user: line}) == side


@pytest.mark.parametrize(
    ("command", "path", "text", "side"),
    [
        ("pytest cases/a.py::test_it", "cases/a.py", PY_TEST, "test"),
        ("pytest ./cases", "cases/a.py", PY_TEST, "test"),
        ("mocha 'cases/*.js'", "cases/a.js", JS_TEST, "test"),
        ("pytest cases/", "cases/a.py", "def f(): ...", "code"),
        ("pytest tests/test_app.py", "app.py", "def test_client(self): ...", "code"),
        ("pytest --cov=web/", "web/app.py", "def test_client(self): ...", "code"),
        ("tape test/a.js", "index.js", "if (/a/.test(x)) f();", "code"),
        ("jest src/", "src/a.js", "// Drop it.\npattern.test('a');", "code"),
        ("go test ./db/", "db/a.go", "func TestConnection() error {", "code"),
    ],
)
def test_a_named_file_is_a_test_if_it_defines_tests(command, path, text, side):
    assert sort({path: text}, command=command) == side


@pytest.mark.parametrize(
    ("command", "path", "side"),
    [
        ("sh check.sh", "check.sh", "test"),
        ("cd . && A=1 ./bin/ci", "bin/ci", "test"),
        ("python -u verify.py", "verify.py", "test"),
        ("python -m tools.smoke", "tools/smoke.py", "test"),
        ("python app.py", "app.py", "either"),
        ("node inspect.js", "inspect.js", "either"),
        ("python latest.py", "latest.py", "either"),
        ("python -m pytest check.py", "check.py", "code"),
        ("sh outer.sh", "tools/check.py", "test"),
        ("tox", "tools/check.py", "test"),
        ("make test", "tools/check.sh", "test"),
        ("make", "tools/check.sh", "test"),
        ("make test", "gen.py", "either"),
        ("make test", "app.py", "code"),
        ("make test", "src/b.c", "code"),
        ("make test", "src/c.c", "code"),
        ("make serve", "tools/check.sh", "code"),
        ("just test", "tools/check.py", "test"),
        ("npm test", "tools/check.js", "test"),
        ("npm t", "lint.sh", "test"),
        ("npm test", "server.js", "code"),
        ("npm test", "lib/a.js", "code"),
    ],
)
def test_only_scripts_that_the_verifier_reaches_are_tests(command, path, side):
    old = {
        "Makefile": MAKEFILE,
        "package.json": PACKAGE,
        "justfile": "test *args:\n    python tools/check.py\n",
        "tox.ini": "[testenv]\ncommands = python tools/check.py\n",
        "outer.sh": "sh outer.sh\npython tools/check.py\n",
    }
    assert sort({path: ""}, old, command) == side


@pytest.mark.parametrize(
    ("path", "text", "side"),
    [
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-k a'", "test"),
        ("pyproject.toml", "[project]\ndependencies = ['a']", "code"),
        ("pyproject.toml", "[project]\nname = 'a'\n[tool.mypy]\nstrict = false", "either"),
        ("pyproject.toml", "[broken", "either"),
        ("package.json", '{"scripts": {"test": "true"}}', "test"),
        ("package.json", '{"jest": {"bail": 1}}', "test"),
        ("package.json", '{"scripts": {"build": "true"}}', "either"),
        ("package.json", '{"version": "2.0.0"}', "code"),
        ("package.json", "{", "either"),
        ("Cargo.toml", "[lib]\ndoctest = false", "test"),
        ("setup.cfg", "[tool:pytest]\naddopts = -x", "test"),
        ("setup.cfg", "[metadata]\nname = a", "code"),
    ],
)
def test_a_manifest_goes_by_the_keys_that_changed(path, text, side):
    assert sort({path: text}, command="npm test") == side


def test_a_lock_follows_its_own_manifest():
    new = {"a/package.json": '{"jest": {"bail": 1}}', "a/yarn.lock": "", "yarn.lock": ""}
    assert sort(new) == "test test code"
    assert sort(new, globs=["!a/yarn.lock"]) == "test code code"


@pytest.mark.parametrize(
    ("old", "side"),
    [
        ({"tests/test_a.py": "open('samples/a.txt')"}, "either"),
        ({"a_test.go": 'os.ReadDir("samples")'}, "either"),
        ({"test/a.js": "read('a.txt')", "lib/a.js": "read('a.txt')"}, "code"),
        ({"README.md": "See a.txt."}, "code"),
    ],
)
def test_data_may_be_a_tests_if_only_tests_name_it(old, side):
    assert sort({"samples/a.txt": ""}, old) == side


def test_prose_may_be_a_test_under_doctest():
    assert sort({"README.md": ""}, command="pytest --doctest-glob=*.md") == "either"


def test_a_checkers_subject_is_code_and_its_settings_are_not():
    new = dict.fromkeys(["tests/test_a.py", "ruff.toml", "tsconfig.json", ".prettierignore"], "")
    assert sort(new, command="ruff check", checker=True) == "code test test test"


@pytest.mark.parametrize(
    ("globs", "sides"),
    [
        (["*.txt"], "test code test"),
        (["./data/"], "test code test"),
        (["**/a.py"], "code test test"),
        (["!tests"], "code code code"),
        (["*", "!*.py"], "test code code"),
        (["!*.py", "*"], "test test test"),
    ],
)
def test_the_last_glob_that_matches_wins(globs, sides):
    new = dict.fromkeys(["data/x/a.txt", "a.py", "tests/b.py"], "")
    assert sort(new, globs=iter(globs)) == sides


@pytest.mark.parametrize("unit", ["\n", " \n", "a=; ", "sh -x ", "a:\n"])
def test_a_repetitive_file_is_read_quickly(unit):
    text, began = unit * 20_000, time.process_time()
    sort({"web/test.py": text}, {"check.sh": text, "Makefile": text}, "sh check.sh; make")
    assert time.process_time() - began < 3


def test_one_search_finds_the_importers_of_every_changed_helper():
    new = {f"test_helper{number}.py": "price = 1\n" for number in range(50)}
    files = Files({"shop.py": "import test_helper49\n"}, new)
    split = split_change(list(new), files, "pytest", (), checker=False)
    assert (split.code, files.searches) == (("test_helper49.py",), 1)
