"""A signature is the same whenever a run fails in the same way."""

import re
import zlib
from collections.abc import Iterable

from wrought_tui.evidence.lines import Pattern
from wrought_tui.evidence.output.parsers import ParsedFailure

MOST_LINES = 200
"""At most this many lines of one reason count."""
SCRUB_BUDGET = 300_000
"""Noise is removed from at most this many characters, since more would hold up a stop."""
MOST_REASONS = 2000

_CLOCK = r"(?<![\d:])\d\d?:\d\d:\d\d(?:[.,]\d+)?"
_DATE = r"\d{4}[-/]\d\d[-/]\d\d[T ]|(?:[A-Z][a-z]{2} ){1,2} ?\d\d? (?:\d{4} )?"
_TIMESTAMP = rf"(?:{_DATE})?{_CLOCK}(?: ?[AP]M\b)?(?:Z| ?[+-]\d\d:?\d\d)?"
_UNIT = r" ?(?:[nuµm]?s|m?secs?|(?:milli)?seconds?)\b"
_WORKER = r"\b(?i:process|child|worker|thread|job|seed)(?: id)?\W{1,3}"
_HEX_ID = r"(?=[a-f]{0,64}\d)(?=\d{0,64}[a-f])[0-9a-f]"

_NOISE = Pattern(
    r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"  # UUID
    r"|\b0x[0-9a-f]{9,}|(?<=at )0x[0-9a-f]+|(?<=\+)0x[0-9a-f]+"  # address
    r"|(?<=[\w;])@[0-9a-f]{5,8}\b(?!\.)"  # Java's identity hash
    r"|(?<=\.\.\.)[0-9a-fx]{4,}(?=>)|\b0x[0-9a-f]*(?=\.\.\.)"  # an address that pytest cut
    r"|(?<![\w.])1[6-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?\b"  # Unix time
    r"|\bm=\+[\d.]+|datetime\((?:\d+, ){6}\d+|tv_n?sec: \d+"  # now, in Go, Python and Rust
    r"|\b(?:p?pid|tid|goroutine)(?: id)?\W{1,3}\d+|\(node:\d+"
    rf"|{_WORKER}\d{{3,}}"
    r"|\b(?:port\W{1,3}|localhost:|127\.0\.0\.1(?::|', )|0\.0\.0\.0:|::1?\]?:)\d{5}\b"
    r"|\bid='?\d{9,}|\b1[2-4]\d{13}\b"  # the id of a Python object or thread
    r"|==\d+==|(?<=\w)\[\d{3,7}\](?=: )|(?<=: )\d{3,7}(?= +(?:Segm|Abort|Killed))"  # a pid
    rf"|\b(?:request|req|trace|session|run|job|txn?|id)(?:[ _-]?id)?\W{{1,3}}{_HEX_ID}{{6,}}\b(?!-)"
    rf"|\b(?:in|after|took|elapsed|time|duration)[:= ]{{1,3}}\d+(?:\.\d+)?{_UNIT}"
    r"|\b(?:took|elapsed|duration(?:_ms)?)[:= ]{1,3}\d+\.\d+"
    rf"|[(\[]\d+(?:\.\d+)?{_UNIT}[)\]]"
    r"|(?<![\d.])\d+\.\d{5,}(?:e-\d+)?(?= [<>]| not less| to be (?:less|below))"  # a measurement
    r"|\b\d{3,7}(?= (?:exited|died|crashed|was killed))"
    # A place in a file, but neither a host's port nor a method's argument.
    r"|(?<=[\w>]\.)(?:(?!com:|org:|net:|io:|local:)[a-z]{1,6}:\d+(?::\d+)?\b"
    r"|(?:[ch](?:pp)?|cc|cs|tsx?)\(\d+(?:,\d+)?\))|\bline:? \d+"
    r"|\btmp(?:\.[a-z0-9]{6,10}|[a-z0-9_]{8})\b|\.tmp[a-z0-9]{6}\b|\bpytest-\d+|\bpopen-gw\d+/"
)
# Where a line compares values, these are more likely the values than noise.
_NOISE_UNLESS_COMPARED = Pattern(
    rf"(?<![\w.])\d+(?:\.\d+{_UNIT}| ?[nuµm]s\b)|\b{_HEX_ID}{{12,}}\b|{_WORKER}\d+"
)
_COMPARISON = Pattern(
    r"(?i)expect|\bwant|\bgot\b|actual|received|assert|[=!]=|^\s*(?:left:|right:|[-+] ?\S)"
)
# In a reason that sets a bound, a number of such precision was measured, on whichever line.
_BOUND = Pattern(r"(?i) [<>]=? \d|(?:less|greater) than|to be (?:below|above)")
_TOLERANCE = Pattern(r"(?i)diff|toleran|delta|epsilon|abs\(")
_MEASURED = Pattern(r"(?<![\d.])\d+\.0*+\d{5,}")
_TIME = Pattern(_TIMESTAMP)
# A round time, or one with no date that stands where a value would, such as a formatted duration.
_CHOSEN_TIME = Pattern(
    r"(?::\d\d:(?:00|59)(?:\.0+)?|(?:['\"<]|(?i:got|want|expected|actual|=):? +)\d\d?:\d\d:\d\d)"
    r"(?![.,]?\d)|:\d\d\.000Z"
)
_TEMP_PATH = Pattern(
    r"(?:/private)?(?:/var/folders/[^/\s]+/[^/\s]+/T|/te?mp|/dev/shm)/([^\s'\"`:,;)\]>]+)"
)
_RANDOM_SUFFIX = Pattern(
    r"(?<=[-_.])(?=[A-Za-z0-9]{0,4}(?:[a-z0-9][A-Z]|\d[a-z]))[A-Za-z0-9]{6}(?=/)"
)
_SET = Pattern(r"\{([^{}]+)\}")
_DIGITS = Pattern(r"\d+")


def compute_signature(failures: Iterable[ParsedFailure]) -> str:
    facts = sorted(set(map(_extract_fact, failures)))
    if sum(len(essence) for _, essence in facts) > SCRUB_BUDGET:
        share = SCRUB_BUDGET // min(len(facts), MOST_REASONS)
        facts = [
            (name, _keep_first_lines(essence, share) if index < MOST_REASONS else "")
            for index, (name, essence) in enumerate(facts)
        ]
    stable = {"\n".join([name, *_normalize_lines(essence)]) for name, essence in facts}
    # A checksum will do: nobody gains by a collision.
    return f"{zlib.crc32(chr(0).join(sorted(stable)).encode()):08x}"


def normalize_name(name: str) -> str:
    """Return a test's name without any temp path that a parameter put there."""
    may_have_path = "mp/" in name or "/T/" in name
    return _TEMP_PATH.compiled.sub(_normalize_temp_path, name) if may_have_path else name


def remove_noise(line: str) -> str:
    """Remove what differs between two runs of the same failure."""
    if "/" in line:
        line = _RANDOM_SUFFIX.remove(_TEMP_PATH.compiled.sub(_normalize_temp_path, line))
    if "tmp" in line or any(digit in line for digit in "0123456789"):
        compares = bool(_COMPARISON.search(line))
        has_values = compares or line.lstrip().startswith(("- ", "+ "))
        if ":" in line and not (has_values and _CHOSEN_TIME.search(line)):
            line = _TIME.remove(line)
        line = _NOISE.remove(line)
        if not compares:
            line = _NOISE_UNLESS_COMPARED.remove(line)
    if "{" in line:
        line = _SET.compiled.sub(_sort_members, line)
    return " ".join(line.split())


def _normalize_lines(essence: str) -> list[str]:
    lines = [remove_noise(line) for line in essence.split("\n")]
    if "." in essence and _BOUND.search(essence) and not _TOLERANCE.search(essence):
        return [_MEASURED.remove(line) for line in lines]
    return lines


def _extract_fact(problem: ParsedFailure) -> tuple[str, str]:
    essence = problem.reason if problem.essence is None else problem.essence
    return normalize_name(problem.name), "\n".join(essence.split("\n", MOST_LINES)[:MOST_LINES])


def _keep_first_lines(text: str, limit: int) -> str:
    """Cut at the end of a line, since noise that is cut in two is no longer recognised."""
    return text if len(text) <= limit else text[:limit].rpartition("\n")[0]


def _normalize_temp_path(path: re.Match[str]) -> str:
    """Keep only a plain file name below a temp folder, which a person probably chose."""
    folder, _, file = path[1].rpartition("/")
    stem, dot, extension = file.partition(".")
    chosen = folder and not _DIGITS.search(stem) and (dot or stem.isalpha()) and stem.islower()
    return f"TEMP/{stem}{dot}{_DIGITS.remove(extension)}" if chosen else "TEMP"


def _sort_members(members: re.Match[str]) -> str:
    # Sets and hash maps print in a different order on each run.
    return "{" + ", ".join(sorted(member.strip() for member in members[1].split(","))) + "}"
