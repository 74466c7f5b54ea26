"""Which paths are tests, their data or their config."""

from collections.abc import Iterable

from wrought_tui.evidence.lines import Pattern

SOURCE_SUFFIXES = (
    *(".py", ".pyi", ".pyx"),
    *(".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts", ".vue", ".svelte"),
    *(".go", ".rs", ".java", ".kt", ".scala", ".cs", ".swift", ".c", ".h", ".cc", ".cpp", ".hpp"),
    *(".rb", ".php", ".ex", ".exs", ".lua", ".pl", ".sh", ".bash"),
)
PROSE_SUFFIXES = (".md", ".rst", ".adoc")
LOCK_FILES = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pixi.lock"), "pyproject.toml"),
    **dict.fromkeys(("package-lock.json", "yarn.lock", "pnpm-lock.yaml"), "package.json"),
    **dict.fromkeys(("npm-shrinkwrap.json", "bun.lock", "bun.lockb"), "package.json"),
    "Cargo.lock": "Cargo.toml",
    "go.sum": "go.mod",
    "Gemfile.lock": "Gemfile",
    "composer.lock": "composer.json",
}
"""Maps each lock file to its manifest."""

_SCRIPT = Pattern(
    r"""(?m)(?:^|[;&|(])\s*(?:(?:ba|da|z)?sh\s+(?:-\w+\s+)*)?["']?(?:\./)?([\w./-]+)"""
)
_TEST_FOLDER = Pattern(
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
_CODE = (".py", ".js", ".ts", ".jsx", ".tsx", ".go", ".rs")
_HINTS = (
    *("test", "spec", "e2e", "cy", "fixture", "snapshot", "golden", "mock", "step_", "t/"),
    *("conf", "setup", "workspace", "nox", "rc.", "approved"),
)


def find_test_edits(*, edited: list[str], added: list[str], command: str) -> list[str]:
    """A new test is honest work, but a new config file can switch old tests off."""
    scripts = _SCRIPT.compiled.findall(command) if any(path in command for path in edited) else []
    config = [path for path in select_test_files(added) if is_config(path)]
    return sorted(
        {*select_test_files(edited), *(path for path in edited if path in scripts), *config}
    )


def select_test_files(paths: Iterable[str]) -> list[str]:
    """Return the paths that are tests or their data, or configure a runner or a checker."""
    return [path for path in paths if _decides_the_verdict(path)]


def _decides_the_verdict(path: str) -> bool:
    file = path.rpartition("/")[2]
    # Compiling the patterns would be a fortieth of a stop, and most edits are to plain code.
    if path.endswith(_CODE) and not any(hint in path.lower() for hint in _HINTS):
        return False
    if _NOT_THE_PROJECTS_OWN.search(path):
        return False
    return bool(_TEST_FOLDER.search(path) or _TEST_FILE.match(file) or _CONFIG_FILE.match(file))


def is_config(path: str) -> bool:
    file = path.rpartition("/")[2]
    return file == "conftest.py" or bool(_CONFIG_FILE.match(file))
