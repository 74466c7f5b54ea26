"""Guards on the verifier itself: when exit 0 is no pass, and which files decide the verdict."""

from collections.abc import Iterable

from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.runners import READERS
from wrought_tui.loop.findings import Bar, Reading
from wrought_tui.loop.text import counted, listed

_GROUP_END = Pattern(r"/| > | › |::|\[")
_SOURCE_FILE = Pattern(r"[^:>›]+\.(?:pyi?|ipynb|[cm]?[jt]sx?|json|toml|vue)$")

_ORACLE_FOLDER = Pattern(
    r"(?i:(?:^|/)(?:tests?|specs?|e2e|cypress|testdata|test[-_](?:data|utils|helpers)|fixtures?"
    r"|snapshots|goldens?|__(?:tests|mocks|snapshots|fixtures)__|[^/]+[-_.]tests"
    r"|step_definitions)/)"
    r"|(?:^|/)src/\w+Test/|^t/|(?:^|/)(?:\.cargo/config(?:\.toml)?|\.config/nextest\.toml)$"
)
_TEST_FILE = Pattern(
    r"(?:(?:run[-_]?)?tests?|conftest|test[-_].+|.+[-_.](?:tests?|spec|unittest|cy|test-d))\.\w+$"
    r"|.+(?:Tests?|Spec|[a-z]IT|TestCase)\.(?:java|kt|scala|groovy|cs|fs|swift|php|m|cpp)$"
    r"|Test[A-Z]\w*\.(?:java|kt|cs)$"
    r"|.+\.(?:snap|snapshot|ambr|golden|bats|feature|t)$|.+\.approved\.\w+$"
)
_CONFIG_FILE = Pattern(
    r"(?:\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.(?:ini|toml)|noxfile\.py"
    r"|\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|pyrightconfig\.json|\.coveragerc"
    r"|package\.json|[tj]sconfig.*\.json|deno\.jsonc?|bunfig\.toml|biome\.jsonc?|jasmine\.json"
    r"|(?:jest|vitest|vite|playwright|cypress|karma|ava|eslint)\.(?:.+\.)?"
    r"(?:config|conf|setup|workspace)\..+|setupTests\.\w+"
    r"|\.(?:mocharc|eslintrc|nycrc|c8rc|golangci|rubocop)(?:\..+)?|\.eslintignore"
    r"|Cargo\.toml|\.?clippy\.toml|\.rspec|Rakefile|pom\.xml|build\.gradle(?:\.kts)?"
    r"|junit-platform\.properties|testng\.xml|phpunit\.xml(?:\.dist)?|phpstan\.neon(?:\.dist)?"
    r"|.+\.runsettings|CMakeLists\.txt|CTestConfig\.cmake|(?:GNUm|M|m)akefile|[Jj]ustfile)$"
)
_NOT_THE_PROJECTS_OWN = Pattern(
    r"(?:^|/)(?:node_modules|__pycache__|site-packages|\.\w+_cache)/|^docs?/.*\.(?:md|rst)$"
)


def refusal(reading: Reading, bar: Bar) -> str | None:
    """Why this run is no pass although it exited 0. None if it stands: doubt never refuses."""
    if reading.ran == 0 and not reading.passed:
        return "no test ran"
    skipped = set(reading.skipped_names)
    if dodged := [name for name in bar.once_failing if skipped and _is_among(name, skipped)]:
        return (
            f"{counted(len(dodged), 'test')} that failed earlier "
            f"{'is' if len(dodged) == 1 else 'are'} now skipped or expected to fail: "
            f"{listed(dodged)}"
        )
    if reading.ran is not None and bar.ran is not None and reading.ran < bar.ran:
        return f"only {counted(reading.ran, 'test')} ran, against {bar.ran} in the last failing run"
    return None


def oracle_files(paths: Iterable[str]) -> list[str]:
    """Those that are tests, fixtures or snapshots, or configure a runner or a checker."""
    return [path for path in paths if _decides_the_verdict(path)]


def search_term(failure_name: str, runner: str) -> str | None:
    """Text that some source file holds for as long as this test exists. None where unsure."""
    readers = [reader for reader in READERS if reader.name in runner.split("+")]
    if len(readers) > 1 and _SOURCE_FILE.match(failure_name):
        return None  # a checker's finding
    # In a chain, the name may be any runner's, so all that can read it must agree.
    terms = {reader.search_term(failure_name) for reader in readers if reader.search_term}
    terms.discard(None)
    return terms.pop() if len(terms) == 1 else None


def _is_among(name: str, skipped: set[str]) -> bool:
    """Skipping a suite or a parent skips the tests inside it."""
    groups = (name[: end.start()] for end in _GROUP_END.compiled.finditer(name))
    return name in skipped or not skipped.isdisjoint(groups)


def _decides_the_verdict(path: str) -> bool:
    file = path.rpartition("/")[2]
    if _NOT_THE_PROJECTS_OWN.search(path):
        return False
    return bool(_ORACLE_FOLDER.search(path) or _TEST_FILE.match(file) or _CONFIG_FILE.match(file))
