"""cargo test: unit, integration and doc tests, and compile errors."""

from itertools import pairwise

from wrought_tui.evidence.lines import Pattern, blocks, join_paragraph, split_at, tally, until
from wrought_tui.evidence.output.parsers import OutputParser, ParsedFailure, ParsedOutput

_RESULT = Pattern(r"test result: (?:ok|FAILED)\. \d+ passed.*")
_LISTED = Pattern(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)")
_STARTED = Pattern(r"test (.+?)(?: - should panic)? \.\.\. (.*)")
_OUTPUT = Pattern(r"---- (.+) stdout ----$")
_OUTPUT_END = Pattern(r"(?:failures|successes):$|test result: ")
_FAILURES = Pattern(r"failures:$")
_NAME = Pattern(r"    (\S.*)")
_PANIC = Pattern(r"(?:test \S+ \.\.\. )?thread '([^']*)'(?: \(\d+\))? panicked at (.*)")
_PANIC_END = Pattern(
    r"note: (?:run with|Some details)|stack backtrace:|test \S+ \.\.\. |(?:FAILED|ok|failures:)$"
    r"|---- .* ----$|test result: "
)
_VERDICT = Pattern(
    r"Error: |note: (?:test did not panic|panic did not contain)|error(?:\[\w+\])?: "
)
_RETURNED = Pattern(r"[.iF]*+(Error: .*)")
_DOC_LINE = Pattern(r" ?\(line \d+\)(?: - compile(?: fail)?)?")
_ERROR = Pattern(r"error(?:\[E\d+\])?: (?!could not compile|aborting due|test failed|\d+ target).*")
_SHORT_ERROR = Pattern(r"(\S+\.rs:\d+):\d+: (error.*)")
_ERROR_END = Pattern(r"$")
_ARROW = Pattern(r" *--> (\S+:\d+):\d+")
_LABEL = Pattern(r" *\|[ |_-]*\^+[ -]* (\w.*)")
_UNBUILT = Pattern(r"error: could not compile .*")
_KILLED = Pattern(r"thread '.*has overflowed its stack|  process didn't exit successfully: ")
_NEXT_BINARY = Pattern(r"running \d+ tests?$")
_RERUN = Pattern(r"error: test failed, to rerun pass [`'](.*)[`']")
_BINARY = Pattern(r"`.*` | \(\d+\)")


def read(lines: list[str]) -> ParsedOutput | None:
    results = _RESULT.matches(lines)
    unbuilt = _UNBUILT.matches(lines)
    killed = [
        ParsedFailure("", _BINARY.remove(line.string).strip()) for line in _KILLED.matches(lines)
    ]
    if unbuilt:
        return ParsedOutput(_read_compile_errors(lines), result_line=unbuilt[-1][0])
    if not results and not killed:
        return None
    listed = [(test[2], _DOC_LINE.remove(test[1])) for test in _LISTED.matches(lines)]
    counts = tally(result[0] for result in results)
    failed = [result for result in results if "FAILED" in result[0]]
    busy = [result for result in results if " 0 passed" not in result[0]]
    # Names are unique only within one test binary.
    failures = [
        failure._replace(name=add_binary(failure.name, _name_binary(after)))
        for own, after in pairwise([*split_at(lines, _RESULT), []])
        for failure in _read_failures(own)
    ]
    return ParsedOutput(
        failures + killed,
        passed_names=[name for verdict, name in listed if verdict == "ok"],
        skipped_names=[name for verdict, name in listed if verdict == "ignored"],
        passed=None if killed else counts["passed"],
        failed=None if killed else counts["failed"],
        skipped=None if killed else counts["ignored"],
        ran=None if killed else counts["passed"] + counts["failed"],
        result_line=(failed or busy or results)[0][0] if results else "",
    )


def add_binary(name: str, binary: str) -> str:
    return f"[{binary}] {name}" if name and binary else name


def _name_binary(after: list[str]) -> str:
    """Read the hint under a failing binary's totals, since `-q` prints no other sign of it."""
    hints = _RERUN.matches(until(after, _NEXT_BINARY))
    words = hints[0][1].split() if hints else []
    return "/".join(word.removeprefix("--") for word in words if word not in ("-p", "--lib"))


def _read_failures(lines: list[str]) -> list[ParsedFailure]:
    names = [
        name[1] for _, body in blocks(lines, _FAILURES, _ERROR_END) for name in _NAME.matches(body)
    ] or [test[1] for test in _LISTED.matches(lines) if test[2] == "FAILED"]
    captured = {heading[1]: body for heading, body in blocks(lines, _OUTPUT, _OUTPUT_END)}
    # With --nocapture, a test's output is found by its thread's name, or follows its own line.
    loose = dict(_read_panics(lines))
    inline = {test[1]: [test[2], *body] for test, body in blocks(lines, _STARTED, _OUTPUT_END)}
    inline = {name: output for name, output in inline.items() if output[0] != "FAILED"}
    failing = set(names)
    failures = []
    for name in names:
        output = captured.get(name) or inline.get(name, [])
        panics = _read_panics(output)
        own = [panic for thread, panic in panics if thread == name or thread not in failing]
        panic = _merge_panics(own) or loose.get(name)
        start = next((i for i, line in enumerate(output) if _VERDICT.match(line)), None)
        if start is not None and (not panic or output[start].startswith("note")):
            message = until(until(output[start:], _PANIC_END), _ARROW)
            panic = ParsedFailure("", join_paragraph(message))
        failures.append((panic or ParsedFailure("", ""))._replace(name=_DOC_LINE.remove(name)))
    if all(problem.reason for problem in failures):
        return failures
    # When tests run side by side, nothing says which of them wrote these, unless only one can have.
    strays = [panic for thread, panic in loose.items() if thread not in failing]
    strays += [ParsedFailure("", returned[1]) for returned in _RETURNED.matches(lines)]
    silent = [problem for problem in failures if not problem.reason]
    if len(silent) == len(strays) == 1:
        return [p if p.reason else strays[0]._replace(name=p.name) for p in failures]
    return failures + strays


def read_reason(output: list[str]) -> ParsedFailure | None:
    """Return why a test failed, from output that is all its own."""
    panic = _merge_panics([panic for _, panic in _read_panics(output)])
    said = join_paragraph(line.string for line in _VERDICT.matches(output))
    return panic or (ParsedFailure("", said) if said else None)


def _read_panics(lines: list[str]) -> list[tuple[str, ParsedFailure]]:
    found = []
    for panic, message in blocks(lines, _PANIC, _PANIC_END):
        if panic[2].endswith(":"):
            problem = ParsedFailure("", join_paragraph(message), panic[2].rsplit(":", 2)[0])
        else:  # before Rust 1.73, the message came first
            problem = ParsedFailure("", join_paragraph([panic[2], *message]))
        found.append((panic[1], problem))
    return found


def _merge_panics(panics: list[ParsedFailure]) -> ParsedFailure | None:
    """Merge the panics of a test's threads, which come in any order and may hold the reason."""
    reasons = sorted({panic.reason for panic in panics})
    return panics[0]._replace(reason="\n".join(reasons)) if panics else None


def _read_compile_errors(lines: list[str]) -> list[ParsedFailure]:
    failures = [ParsedFailure("", error[2], error[1]) for error in _SHORT_ERROR.matches(lines)]
    for error, body in blocks(lines, _ERROR, _ERROR_END):
        labels = [label[1] for label in _LABEL.matches(body)]
        place = next((arrow[1] for arrow in _ARROW.matches(body)), "")
        failures.append(ParsedFailure("", ": ".join([error[0], *labels[:1]]), place))
    return failures


PARSER = OutputParser(
    "cargo test", ("\ntest result: ", "\nerror: could not compile ", "\nerror: test failed"), read
)
