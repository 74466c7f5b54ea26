"""Which edits may have changed the verdict, and not the code that it is about."""

from collections.abc import Iterable

from wrought_tui.evidence.pattern import Pattern

_SCRIPT = Pattern(
    r"""(?m)(?:^|[;&|(])\s*(?:(?:ba|da|z)?sh\s+(?:-\w+\s+)*)?["']?(?:\./)?([\w./-]+)"""
)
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


def oracle_edits(*, edited: list[str], added: list[str], command: str) -> list[str]:
    """A new test is honest work, but a new config file can switch old tests off."""
    scripts = _SCRIPT.compiled.findall(command) if edited else []
    config = [path for path in oracle_files(added) if _is_config(path.rpartition("/")[2])]
    return sorted({*oracle_files(edited), *(path for path in edited if path in scripts), *config})


def oracle_files(paths: Iterable[str]) -> list[str]:
    """Those that are tests, fixtures or snapshots, or configure a runner or a checker."""
    return [path for path in paths if _decides_the_verdict(path)]


def _decides_the_verdict(path: str) -> bool:
    file = path.rpartition("/")[2]
    if _NOT_THE_PROJECTS_OWN.search(path):
        return False
    return bool(_ORACLE_FOLDER.search(path) or _TEST_FILE.match(file) or _CONFIG_FILE.match(file))


def _is_config(file: str) -> bool:
    return file == "conftest.py" or bool(_CONFIG_FILE.match(file))
