"""Whether the user or a tool really supplied a ticket, URL or test result."""

import re
from collections.abc import Iterator
from itertools import islice

from wrought_tui.evidence.citations.references import Reference, find_outcomes, normalize_counts
from wrought_tui.loop.citations import Conversation, ToolCall

_NEARBY = 300
_MOST_MENTIONS = 50
_FETCHED_WORDS = 2
_CONTENT_WORDS = 8
_WORD = re.compile(r"[^\W\d_]{2,}")
# What clients wrap around any output.
_ENVELOPE = re.compile(
    r"^(?:command|directory|wall time|chunk id|original token count|signal|background pids"
    r"|process group pgid|error(?=: \(none\))):.*\n?|^(?:exit code:?|process exited with code) 0$"
    r"|^output:|\(empty\)|\(.{0,20}\bno output\)|^found \d+ (?:files?|match(?:es)?)",
    re.MULTILINE,
)
_OUR_OWN = re.compile(
    r"wrought-tui\s+(?:--project\s+\S+\s+)?(?:status|report|start)\b|state/wrought-tui/"
    r"|docs/capsules/|\.claude/(?:wrought|projects/)"
)
# These two match the text before a reference when it is an argument of the command.
_PRINTS = re.compile(
    r"""(?:\b(?:echo|printf|puts)\b|\b(?:print|console\.log)(?=\(f?["']))"""
    r"""(?:[^;&|\n"']|"[^"]*+"|'[^']*+')*+(?:["'].*)?\Z""",
    re.DOTALL,
)
_FETCHES = re.compile(
    r"(?:\b(?:curl|wget|xh|gh|glab|jira|acli|linear)\s|\b(?:fetch|get|urlopen)[ (])[^;|\n]*\Z"
)
_SEARCHES = re.compile(r"\b(?:[ef]?grep|rg|ag|cat|git (?:log|show)|ticket|issues?)\b")
_NO_CONTENT = re.compile(
    # Nothing was there.
    r"not found|no such|(?:does not|doesn't) (?:exist|match)|unknown revision"
    r"|\bno (?:\w+ ){0,2}(?:found|results?|match)|\b0 (?:results|matches)|nothing (?:found|match)"
    # The request failed.
    r"|(?:could not|couldn't|unable to|failed to) (?:find|resolve|fetch|connect|get)"
    r"|unauthori[sz]ed|forbidden|(?:permission|access) denied|connection refused"
    r"|status code [45]|errormessages|^\W{0,8}(?:error|fatal|usage|curl|tool_use_error)\W?[:>]"
    r"|^(?:exit code:?|process exited with code) [1-9]"
    # A search repeats its query.
    r"|(?:results|search(?:ing|ed)?) for|\bquery\W?:"
    # An editing tool gives a receipt.
    r"|created successfully|has been updated"
    r"|^success(?:fully (?:created|modified|overwrote)|\. updated)",
    re.MULTILINE,
)


class Sources:
    def __init__(self, conversation: Conversation) -> None:
        self._prompts = [normalize_counts(prompt.lower()) for prompt in conversation.prompts]
        self._calls = [
            ToolCall(call.input.lower().replace("\\n", " "), normalize_counts(call.output.lower()))
            for call in conversation.tool_calls or ()
            if not _OUR_OWN.search(call.input)
        ]

    def in_prompt(self, reference: Reference) -> bool:
        return any(any(_find_lines(prompt, reference)) for prompt in self._prompts)

    def in_tool_result(self, reference: Reference) -> bool:
        # The words that the agent itself has put around the reference, in any call so far.
        typed: set[str] = set()
        for call in self._calls:
            asked = list(_find_mentions(call.input, reference))
            if asked:
                typed |= _find_words(call.input)
                if _got_answer(call, asked, reference, typed):
                    return True
            elif any(_says_more(line, typed) for line in _find_lines(call.output, reference)):
                return True
        return False


def _got_answer(
    call: ToolCall, asked: list[tuple[str, str, str]], reference: Reference, typed: set[str]
) -> bool:
    """Return whether a call that names the reference got back more than that name."""
    leads = [before for before, _, _ in asked]
    if any(_PRINTS.search(before) for before in leads):
        return False
    content = _ENVELOPE.sub("", call.output[:20_000]).strip()
    if _NO_CONTENT.search(content[:_NEARBY]):
        return False
    new_words = _find_words(content) - typed
    # A fetching tool takes the reference as its first argument, and need not repeat it.
    if reference.kind != "test" and any(not lead or _FETCHES.search(lead) for lead in leads):
        return len(new_words) >= _FETCHED_WORDS
    if len(new_words) < _CONTENT_WORDS and not _SEARCHES.search(call.input):
        return False
    lines = [line for line in _find_lines(call.output, reference) if not _NO_CONTENT.search(line)]
    is_own_argument = any(lead.endswith("\n") and after[:1] in "\n" for lead, _, after in asked)
    return any(is_own_argument or _says_more(line, typed) for line in lines)


def _says_more(line: str, typed: set[str]) -> bool:
    return not typed or bool(_find_words(_ENVELOPE.sub("", line)) - typed)


def _find_words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def _find_lines(text: str, reference: Reference) -> Iterator[str]:
    return (line for _, line, _ in _find_mentions(text, reference))


def _search_text(reference: Reference) -> str:
    text = reference.text.lower()
    if reference.kind == "url":
        return text.partition("#")[0].rstrip("/")
    return reference.counts[0] if reference.counts else text


def _find_mentions(text: str, reference: Reference) -> Iterator[tuple[str, str, str]]:
    """Yield the text before, the line of, and the text after each whole mention."""
    needle = _search_text(reference)
    if needle not in text:
        return
    longer = r"/?(?:[\w%=&~-]|\.\w)" if reference.kind == "url" else r"\w"
    # The literal comes first because that makes the search fast.
    pattern = rf"{re.escape(needle)}(?<![^\W_].{{{len(needle)}}})(?!{longer})"
    for match in islice(re.finditer(pattern, text), _MOST_MENTIONS):
        before = text[max(0, match.start() - _NEARBY) : match.start()]
        after = text[match.end() : match.end() + _NEARBY]
        line = before.rpartition("\n")[2] + needle + after.partition("\n")[0]
        if reference.kind != "test" or _shows_result(line, reference):
            yield before, line, after


def _shows_result(line: str, reference: Reference) -> bool:
    """Return whether the line shows the test's result, and doesn't merely list its name."""
    if reference.counts:
        return all(re.search(rf"\b{count}", line) for count in reference.counts)
    if re.search(r"error: not found|\b(?:def|func|fn) ", line):
        return False
    shown = find_outcomes(line.replace(_search_text(reference), " "))
    return bool(shown) if reference.outcome == "any" else reference.outcome in shown
