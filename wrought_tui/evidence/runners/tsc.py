"""The TypeScript compiler, with and without --pretty."""

from wrought_tui.evidence.lines import blocks, paragraph
from wrought_tui.evidence.parsers import OutputParser, ParsedOutput
from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.runners.checker import checked, diagnostic

_ERROR = Pattern(r"(?:(\S.*?)(?:\((\d+),\d+\):|:(\d+):\d+ -) )?error (TS\d+: .*)")
_ERROR_END = Pattern(r"(?!  +\S)")
_RESULT = Pattern(r"Found \d+ errors? in (?:\d+ files\.|the same file.*|\S+:\d+)$")


def read(lines: list[str]) -> ParsedOutput | None:
    found = [
        diagnostic(error[1] or "", error[2] or error[3], paragraph([error[4], *elaboration]))
        for error, elaboration in blocks(lines, _ERROR, _ERROR_END)
    ]
    results = _RESULT.matches(lines)
    return checked(found, results[-1][0] if results else "") if found else None


PARSER = OutputParser("tsc", ("error TS",), read)
