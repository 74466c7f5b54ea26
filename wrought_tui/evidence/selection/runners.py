"""Each known runner's command line: how it is called, and which words choose its tests."""

from typing import NamedTuple


class Runner(NamedTuple):
    """Every field after `file` is a list of options, with spaces between them."""

    name: str
    """As `TestReport.runner` gives it."""
    call: str
    """A pattern for the words that start it."""
    file: str
    """A pattern for a word that can only name tests, even after an unknown option."""
    filters: str
    """Their values name tests."""
    stops: str
    """They end the run at a failure, so a known one would hide the tests after it."""
    valued: str
    flags: str = ""
    """Long options that are known to take no value."""
    lists: str = ""
    """They take every word up to the next option."""


_PYTHON = r"(?:python[\d.]*|pypy3?|py|coverage run)(?: -[WX] \S+| -[^m ]\S*)* -m"
_SCRIPT = r".*\.[cm]?[jt]sx?(?::\d+)?"

PYTEST = Runner(
    "pytest",
    rf"(?:{_PYTHON} )?py\.?test(?:-3)?",
    file=r".*\.py|.*::.*",
    filters="-k",
    stops="-x --exitfirst --maxfail --sw --stepwise",
    valued="-m -p -c -o -W -r -n --maxfail --ignore --ignore-glob --deselect --rootdir --tb --cov"
    " --confcutdir --basetemp --junitxml --junit-xml --config-file --override-ini --cov-config"
    " --cov-report --durations --timeout --import-mode --doctest-glob --color --capture --ds",
    flags="--quiet --verbose --no-header --no-cov --strict-markers --disable-warnings --showlocals"
    " --doctest-modules --lf --ff --pyargs --continue-on-collection-errors",
)
UNITTEST = Runner(
    "unittest",
    rf"{_PYTHON} unittest(?: discover)?",
    file=r".+",
    filters="-k",
    stops="-f --failfast",
    valued="-s --start-directory -p --pattern -t --top-level-directory --durations",
)
JEST = Runner(
    "jest",
    r"jest(?:\.js)?",
    file=_SCRIPT,
    filters="-t --testNamePattern --testPathPattern --testPathPatterns",
    stops="-b --bail",
    valued="-c --config -w --maxWorkers --rootDir --env --testEnvironment --testTimeout --shard"
    " --outputFile --globalSetup --globalTeardown --preset --testRunner --resolver --filter",
    flags="--ci --verbose --silent --runInBand --coverage --no-coverage --no-cache --forceExit"
    " --passWithNoTests --detectOpenHandles --runTestsByPath --findRelatedTests",
    lists="--projects --selectProjects --ignoreProjects --roots --reporters --setupFiles"
    " --setupFilesAfterEnv --testPathIgnorePatterns --modulePathIgnorePatterns --testMatch",
)
VITEST = Runner(
    "vitest",
    r"vitest(?:\.mjs)?(?: run)?",
    file=_SCRIPT,
    filters="-t --testNamePattern",
    stops="--bail",
    valued="-c --config -r --root --dir --project --reporter --exclude --environment --pool --mode"
    " --outputFile --shard --workspace --bail --retry --testTimeout",
    flags="--run --no-color --coverage --globals --no-watch --passWithNoTests",
)
NODE = Runner(
    "node:test",
    r"(?:node|tsx)(?= (?:.* )?--test(?: |$))",
    file=_SCRIPT,
    filters="--test-name-pattern",
    stops="",
    valued="-r --require --import --loader --experimental-loader -C --conditions --env-file"
    " --test-reporter --test-reporter-destination --test-skip-pattern --test-concurrency"
    " --test-timeout --test-shard --test-global-setup",
    flags="--test --test-only --test-force-exit --experimental-strip-types --no-warnings",
)
_SCRIPTED = (JEST, VITEST, NODE)
NPM = Runner(
    "npm test",  # The script may start any of the three.
    r"(?:npm|pnpm|yarn)(?: -s| --silent)? (?:t|(?:run )?test(?::\S+)?)(?: -s| --silent)?(?: --)?",
    file=_SCRIPT,
    filters=" ".join(runner.filters for runner in _SCRIPTED),
    stops=JEST.stops,
    valued=" ".join([*(runner.valued for runner in _SCRIPTED), "--workspace --prefix"]),
    flags=" ".join(runner.flags for runner in _SCRIPTED),
    lists=JEST.lists,
)
GO = Runner(
    "go test",
    r"go test",
    file=r".+",
    filters="-run --run -test.run",
    stops="-failfast",
    valued="-C -count -timeout -tags -skip -p -parallel -cpu -bench -benchtime -fuzz -fuzztime -o"
    " -coverprofile -covermode -coverpkg -ldflags -gcflags -mod -modfile -vet -exec -shuffle"
    " -cpuprofile -memprofile -outputdir -overlay",
    lists="-args",
)
CARGO = Runner(
    "cargo test",
    r"cargo(?: \+\S+| -q| --quiet| --offline| --locked)* t(?:est)?",
    file=r".+",
    filters="--test",
    stops="--fail-fast",
    valued="-p --package --exclude -F --features --bin --example --bench --target --target-dir -j"
    " --jobs --profile --manifest-path --color --config --message-format -Z --skip --test-threads"
    " --format --logfile",
)
NEXTEST = Runner(
    "nextest",
    r"cargo(?: \+\S+)? nextest r(?:un)?",
    file=r".+",
    filters="--test -E --filterset --filter-expr",
    stops="--fail-fast --max-fail",
    valued=f"{CARGO.valued} -P --cargo-profile --retries --partition --run-ignored --max-fail"
    " --status-level --final-status-level --failure-output --success-output --config-file"
    " --no-tests",
)
RUNNERS = (PYTEST, UNITTEST, JEST, VITEST, NODE, NPM, GO, CARGO, NEXTEST)
