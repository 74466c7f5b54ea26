"""go test: plain, -v and -json."""

import json
from collections import defaultdict

from wrought_tui.evidence.lines import Pattern, blocks, join_paragraph, split_at, until
from wrought_tui.evidence.output.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.text import strip_controls

_PACKAGE_CLUES = ("\nok  \t", "\nFAIL\t", "\n?   \t", "\t\tcoverage: ")
_PACKAGE = Pattern(r"(ok  |FAIL|\?   )\t(\S+)(?:\s.*)?$|\t\S+\t+coverage: ")
# Events and messages follow on the same line when a test prints without a newline.
_EVENT = Pattern(
    r"(?: *+|\S.*?)"
    r"(?:=== (?:RUN|CONT|NAME|PAUSE) +(\S*)|--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\))"
)
_MESSAGE = Pattern(r"(?: +|\S.*? {4})([^\s:]+\.go:\d+): ?(.*)")
_CRASH = Pattern(r"(?:panic|fatal error): .*")
_RECOVERED = Pattern(r" \[recovered.*")
_BUILD_ERROR = Pattern(r"(?:vet: )?(\S+\.go):(\d+):(?:\d+:)? (.*)")
_UNINDENTED = Pattern(r"(?!\t)")
_OWN_FRAME = Pattern(r"\t(?!_testmain|\S*/src/(?:runtime|testing|reflect|time)/)(\S+\.go:\d+)")
_RUNNING = Pattern(r"\t+(\w\S*) \(\w+\)$")
_TESTIFY_NOISE = Pattern(r"\s*(?:Error Trace:|Test:\s|\S+\.go:\d+$)")
_EXAMPLE_END = Pattern(r"FAIL$|exit status ")


def read(lines: list[str]) -> ParsedOutput | None:
    lines = _unwrap_json(lines)
    packages = _PACKAGE.matches(lines)
    outcomes: dict[str, list[str]] = defaultdict(list)
    failures: list[ParsedFailure] = []
    # A package is named after its tests, so one that was cut off has no name.
    prefixes = [f"{line[2]}::" if line[2] else "" for line in packages]
    for prefix, output in zip([*prefixes, ""], split_at(lines, _PACKAGE), strict=True):
        leaves, found = _read_package(output)
        for verdict, name in leaves:
            outcomes[verdict].append(prefix + name)
        failures += [p._replace(name=p.name and prefix + p.name) for p in found]
    if not packages and not outcomes:
        return None
    if unbuilt := [line[0] for line in packages if line[0].endswith(" failed]")]:
        errors = [
            ParsedFailure("", join_paragraph([error[3], *detail]), f"{error[1]}:{error[2]}")
            for error, detail in blocks(lines, _BUILD_ERROR, _UNINDENTED)
        ]
        failures += errors or [ParsedFailure("", "\n".join(unbuilt))]
    passed, failed, skipped = (outcomes.get(verdict, []) for verdict in ("PASS", "FAIL", "SKIP"))
    # Without -v, passing and skipped tests leave no trace.
    idle = all(line[1] not in ("ok  ", "FAIL") or "[no tests to" in line[0] for line in packages)
    complete = any(line.startswith("=== RUN") for line in lines) or (idle and not outcomes)
    crashed = unbuilt or any(not problem.name for problem in failures)
    tested = [line for line in packages if line[1] in ("ok  ", "FAIL")]
    closing = [line for line in tested if line[1] == "FAIL"] or tested or packages
    return ParsedOutput(
        failures,
        passed,
        skipped,
        passed=len(passed) if complete else None,
        failed=len(failed) or sum(bool(problem.name) for problem in failures),
        skipped=len(skipped) if complete else None,
        ran=len(passed) + len(failed) if complete and not crashed else None,
        result_line=closing[-1][0] if closing else "",
    )


def _unwrap_json(lines: list[str]) -> list[str]:
    """Return the text that -json wraps, with each package's lines together again."""
    rest = []
    printed: dict[str, list[str]] = defaultdict(list)
    speaker: dict[str, object] = {}
    for line in lines:
        if not line.startswith(('{"Time":', '{"Action":', '{"ImportPath":')):
            rest.append(line)
            continue
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        package, test = str(event.get("Package")), event.get("Test")
        if test and "Output" in event and speaker.get(package) != test:
            # Parallel tests take turns, and only the plain form says so in a line.
            printed[package].append(f"\n=== NAME  {test}\n")
            speaker[package] = test
        printed[package].append(str(event.get("Output", "")))
    return rest + strip_controls("".join(map("".join, printed.values()))).split("\n")


def _read_package(lines: list[str]) -> tuple[list[tuple[str, str]], list[ParsedFailure]]:
    """Return the outcome of each test that has no subtests, and the failures."""
    output: dict[str, list[str]] = defaultdict(list)
    verdicts: dict[str, str] = {}
    for event, body in blocks(lines, _EVENT, _CRASH):
        name = event[1] or event[3]
        if verdicts.get(name) != "FAIL":  # with -count, the first failure stands
            output[name] += body
            if event[2]:
                verdicts[name] = event[2]
    failing = [name for name, verdict in verdicts.items() if verdict == "FAIL"]
    parents, failing_parents = _find_ancestors(list(verdicts)), _find_ancestors(failing)
    failures = [_read_failure(name, output[name]) for name in failing]
    failures = [p for p in failures if p.reason or p.name not in failing_parents]
    for crash, trace in blocks(lines, _CRASH):
        message = _RECOVERED.remove(crash[0])
        place = next((frame[1] for frame in _OWN_FRAME.matches(trace)), "")
        if message != crash[0] and failures:  # the test that panicked is the last one reported
            last = failures.pop()
            failures.append(ParsedFailure(last.name, f"{last.reason}\n{message}".strip(), place))
        else:
            stuck = [test[1] for test in _RUNNING.matches(trace)]
            failures += [ParsedFailure(name, message, place) for name in stuck or [""]]
        break
    return [(verdict, name) for name, verdict in verdicts.items() if name not in parents], failures


def _find_ancestors(names: list[str]) -> set[str]:
    paths = (name.split("/", 20) for name in names if "/" in name)
    return {"/".join(path[:depth]) for path in paths for depth in range(1, len(path))}


def _read_failure(name: str, output: list[str]) -> ParsedFailure:
    # Unindented lines are what the code printed, except under an example.
    if name.startswith("Example"):
        return ParsedFailure(name, join_paragraph(until(output, _EXAMPLE_END)))
    place = ""
    reason = []
    for line in output:
        if message := _MESSAGE.match(line):
            place = message[1]
            reason.append(message[2])
        elif place and line.startswith(" " * 8) and not _TESTIFY_NOISE.match(line):
            reason.append(line.strip())
    return ParsedFailure(name, join_paragraph(reason), place)


PARSER = OutputParser(
    "go test",
    (*_PACKAGE_CLUES, "--- FAIL: ", "--- PASS: ", '"Action":"'),
    read,
    has_unique_names=True,
)
