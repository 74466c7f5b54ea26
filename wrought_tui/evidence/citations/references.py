"""Possible citations in a reply. The patterns are bounded, for linear time."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

Kind = Literal["file", "commit", "ticket", "url", "test"]

_NEARBY = 160
_SOURCE_FILE = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|rb|java|kts?|scala|swift|[ch](?:pp)?|cc|cs|php|exs?|lua|dart"
    r"|vue|svelte|sh|sql|tf|proto|html|s?css|json|ya?ml|toml|ini|cfg|conf|xml|md|rst|txt|log|csv)$"
)
_STANDARDS = re.compile(
    r"(?:UTF|UCS|SHA\d?|MD|CRC|AES|RSA|TLS|SSL|HTTP|ISO|IEC|IEEE|RFC|PEP|ECMA|ES|UTC|GMT|GPT|BASE"
    r"|CP|LATIN|WINDOWS|X86|ARM|GPL|[AL]GPL|BSD|COVID|FIPS|SOC|TOP|INT|UINT|[PQH]\d+)-"
)
_HEDGE_WORD = r"(?:probably|presumably|maybe|perhaps|possibly|I (?:would )?guess|might be)"
_HEDGE = re.compile(
    rf"\b(?:{_HEDGE_WORD}|likely(?=\W*$| (?:in|at|near|around)\b))\b", re.IGNORECASE
)
_HEDGE_AFTER = re.compile(rf"[`*]*(?:,| ?\(| [—–-])? ?{_HEDGE_WORD} ?(?:[).?\n]|$)", re.IGNORECASE)
# Where a guess about the cause ends, and the evidence for it begins.
_END_OF_GUESS = re.compile(
    r"[.!?;]\s|\n|\w[`*]*(?:: | \(| ?— ?| [–-] )|\b(?:see|because|since|but|per|shown|given)\b",
    re.IGNORECASE,
)
_COMMIT_CUE = re.compile(r"\b(?:commits?|sha|revision|introduced (?:in|by))\W{1,6}$", re.IGNORECASE)
_FAILED = re.compile(r"\b(?:fail(?:s|ed|ing|ure)?|not ok|error(?:s|ed)?)\b|[✕✗✖×●]", re.IGNORECASE)
_PASSED = re.compile(r"\b(?:pass(?:es|ed|ing)?|(?<!not )ok)\b|[✓✔]", re.IGNORECASE)
_COUNT = r"\d{1,7} (?:tests? )?(?:passed|failed|passing|failing|skipped)\b"
_LINES = r"(?::L?|#L)(?P<first>\d{1,9})(?:[-–]L?(?P<last>\d{1,9}))?(?!\w|\.\d)"
_LINK = re.compile(r"\[([^\[\]\n]{1,300}+)\]\(<?([^\s()<>]{1,2000}+)>?\)")
_FILE_IN_BACKTICKS = re.compile(rf"`(?P<path>[^`:#\n]{{1,300}}+){_LINES}`")
_CANDIDATE = re.compile(
    r"(?P<url>\bhttps?://[^\s<>\"`|]{1,2000}+)"
    r"|(?<![\w.@+~$/-])(?:"
    # A path may have folders such as [id] and (auth).
    rf"(?P<path>(?:[\w.@+~$/-]|(?<=/)[\[(][\w.-]{{1,40}}+[\])]){{1,300}}+){_LINES}"
    r"|(?P<test_id>[\w./-]{1,300}+(?:::\w{1,200}+){1,8}+(?:\[[^\]\n]{1,200}+\])?)"
    r")"
    r"|(?<![\w/-])(?:"
    r"(?P<test_name>(?:test_|[Tt]est[A-Z])\w{1,200}+)(?!\.\w|/)"
    r"|(?P<ticket>[A-Z][A-Z0-9]{1,15}+-\d{1,7}+(?:(?<=CVE-\d{4})-\d{4,7})?)(?!\w|[-.]\d)"
    r"|(?i:issue|ticket|PR|pull request) (?P<number>#\d{1,7}+)(?!\w)"
    r"|(?<![#:=])(?<!\w\.)(?P<commit>[0-9a-f]{7,64}+)(?![\w/-]|\.\w)"
    rf"|(?P<counts>{_COUNT}(?:, {_COUNT}){{0,4}}+)(?! (?!in\b|and\b|on\b|with\b|out\b)[a-z])"
    r")"
    r"|`(?:[✕✗✖×●✓✔]|not ok \d{1,7} -) (?P<title>[^`\n]{3,200}+)`"
)


class Reference(NamedTuple):
    kind: Kind
    text: str
    """For a file, this is the path without the line numbers."""
    lines: tuple[int, ...] = ()
    """The first line and, for a range, the last."""
    outcome: str = ""
    """What the reply says of a named test: "failed", "passed" or "any"."""
    doubtful: bool = False
    """It may be something else, like localhost:8080, so it is shown only if it checks out."""
    hedged: bool = False
    wider_path: str = ""
    """Everything between the backticks, in case the path has spaces."""

    @property
    def shown(self) -> str:
        return f"{self.text}:{'-'.join(map(str, self.lines))}" if self.lines else self.text

    @property
    def counts(self) -> list[str]:
        """Return the parts of a run's totals, such as ["1 failed", "3 passed"]."""
        is_totals = self.kind == "test" and not self.outcome
        return normalize_counts(self.text).split(", ") if is_totals else []


def normalize_counts(text: str) -> str:
    return re.sub(r" tests?(?= (?:pass|fail|skipp)(?:ed|ing))", "", text)


def find_references(reply: str) -> Iterator[Reference]:
    text = _LINK.sub(_flatten_link, reply)
    wider = {found.end("path"): found["path"] for found in _FILE_IN_BACKTICKS.finditer(text)}
    for match in _CANDIDATE.finditer(text):
        before = text[max(0, match.start() - _NEARBY) : match.start()]
        after = text[match.end() : match.end() + _NEARBY]
        if reference := _read_reference(match, before, after):
            hedged = _is_hedged(before, after)
            yield reference._replace(hedged=hedged, wider_path=wider.get(match.end("path"), ""))


def find_outcomes(text: str) -> set[str]:
    return {
        name for name, words in (("failed", _FAILED), ("passed", _PASSED)) if words.search(text)
    }


def _flatten_link(link: re.Match[str]) -> str:
    """Reduce a link to one citation, although its label and its target may both look like one."""
    label, target = link[1], link[2].removeprefix("file://")
    named = _CANDIDATE.search(label)
    if "://" in target:
        return label if named and named["path"] else target
    if re.search(_LINES, target):
        return f"`{unquote(target)}`"
    if named and named["path"]:
        return f"`{unquote(target)}{label[named.end('path') : named.end()]}`"
    return label


def _is_hedged(before: str, after: str) -> bool:
    hedges = list(_HEDGE.finditer(before))
    if hedges and not _END_OF_GUESS.search(before, hedges[-1].end()):
        return True
    return bool(_HEDGE_AFTER.match(after))


def _read_reference(match: re.Match[str], before: str, after: str) -> Reference | None:
    if match["url"]:
        return _read_url(match["url"])
    if match["path"]:
        return _read_file(match)
    if match["commit"]:
        return _read_commit(match["commit"], before)
    if key := match["ticket"] or match["number"]:
        return None if _STANDARDS.match(key) else Reference("ticket", key)
    if match["counts"]:
        return Reference("test", match["counts"])
    return _read_named_test(match, before, after)


def _read_url(url: str) -> Reference:
    url = url.rstrip(".,;:!?*_'”’]")
    if surplus := max(0, url.count(")") - url.count("(")):
        url = url.rsplit(")", surplus)[0]
    return Reference("url", url)


def _read_file(match: re.Match[str]) -> Reference | None:
    path = match["path"]
    if path.startswith("//") or not re.search(r"[^\W\d]", path) or re.match(r"[\d-]+T\d+$", path):
        return None  # an address or a time
    lines = tuple(dict.fromkeys(int(number) for number in match.group("first", "last") if number))
    certain = _SOURCE_FILE.search(path) or re.search(r"/.*\.[a-z]+$", path)
    return Reference("file", posixpath.normpath(path), lines, doubtful=not certain)


def _read_named_test(match: re.Match[str], before: str, after: str) -> Reference | None:
    name = match["test_id"] or match["test_name"] or match["title"]
    if not match["title"] and "test" not in name.lower():
        return None  # std::vector
    # The word nearest to the name, so that "a passes, b fails" says one thing of each.
    own_mark = match[0].removesuffix(f"{name}`") if match["title"] else ""
    said = (
        find_outcomes(own_mark)
        or find_outcomes(re.split(r"[,;(\n]|\.\s", before)[-1][-12:])
        or find_outcomes(re.split(r"[,;\n]|\.\s|\b(?:and|but|while)\b", after)[0][:30])
    )
    negated = re.match(r"[^,;.\n]{0,30}(?:n['’]t|\bnot|\bnever|no longer)\b", after)
    outcome = said.pop() if len(said) == 1 and not negated else "any"
    return Reference("test", name, outcome=outcome, doubtful=outcome == "any" and "::" not in name)


def _read_commit(sha: str, before: str) -> Reference:
    as_git_prints = len(sha) in (7, 40) and not sha.isdigit() and not sha.isalpha()
    is_other_id = re.search(r"\b(?:id|request|trace|checksum|digest|container)\W+$", before, re.I)
    certain = _COMMIT_CUE.search(before) or (as_git_prints and not is_other_id)
    return Reference("commit", sha, doubtful=not certain)
