import posixpath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wrought_tui.evidence.citations import (
    MAX_CHECKED,
    MAX_KEPT,
    assess,
    find_hypothesis,
    is_cook_request,
)
from wrought_tui.loop.citations import CONCLUSION, Conversation, ToolCall

SHA = "3f2a9c1d" + "0123456789abcdef" * 2
PATHS = ["src/cart.py", "lib/cart.py", "Makefile", "my docs/a.md", "app/[id]/(x)/page.tsx"]
URL = "https://status.example.com/incidents/7"
TEST = "tests/test_cart.py::test_total"


def read_line(path, n):
    if posixpath.relpath(posixpath.join("/shop", path), "/shop") not in PATHS:
        raise FileNotFoundError(path)
    return f"  line {n}" if n <= 20 else None


def commit_subject(sha):
    return "Round down" if SHA.startswith(sha) else None


def inquiry(*replies, prompt="", calls=(), subject="SHOP-1"):
    tool_calls = None if calls is None else tuple(ToolCall(*call) for call in calls)
    conversation = Conversation((prompt,), replies, tool_calls)
    return assess(conversation, subject, read_line=read_line, commit_subject=commit_subject)


def verdicts(*replies, **context):
    return {found.text: found.verdict for found in inquiry(*replies, **context).citations}


def test_a_finished_investigation():
    found = inquiry(
        "Hypothesis: the cache.",
        f"## Hypothesis\nCents are dropped.\n\n## Evidence\n- src/cart.py:7\n- {SHA[:7]}\n- SHOP-2",
        f"{CONCLUSION}.",
        calls=[("git log", "3f2a9c1 Round down (SHOP-2)")],
    )
    assert found.hypothesis == "Cents are dropped."
    assert [(c.kind, c.detail) for c in found.citations] == [
        ("file", "line 7"),
        ("commit", "Round down"),
        ("ticket", "in a tool's result"),
    ]
    assert not found.describe_gaps(last_cycle=True)
    assert found.concluded


def test_only_replies_count():
    text = f"Hypothesis: x\n\nsrc/cart.py:7\n{CONCLUSION}."
    assert inquiry("Looking.", prompt=text, calls=[("cat notes", text)]) == inquiry()


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("See src/cart.py:7.", "src/cart.py:7"),
        ("(**./src//cart.py:7:12**)", "src/cart.py:7"),
        ("`src/cart.py:7-9`", "src/cart.py:7-9"),
        ("src/cart.py#L7-L9", "src/cart.py:7-9"),
        ("[cart.py:7](src/cart.py)", "src/cart.py:7"),
        ("[cart.py:7](/shop/src/cart.py#L7)", "/shop/src/cart.py:7"),
        ("[src/cart.py:7](https://example.com/blob/src/cart.py#L7)", "src/cart.py:7"),
        ("[notes](my%20docs/a.md#L2)", "my docs/a.md:2"),
        ("`my docs/a.md:2`", "my docs/a.md:2"),
        ("`less src/cart.py:7`", "src/cart.py:7"),
        ("in app/[id]/(x)/page.tsx:3", "app/[id]/(x)/page.tsx:3"),
        ("Makefile:3", "Makefile:3"),
        (f"since `{SHA[:9]}`.", SHA[:9]),
        ("It is probably rounding, see src/cart.py:7", "src/cart.py:7"),
        ("Probably not the cache. src/cart.py:7 truncates", "src/cart.py:7"),
        ("The most likely cause is the cast at src/cart.py:7", "src/cart.py:7"),
    ],
)
def test_ways_to_cite(reply, shown):
    assert verdicts(reply) == {shown: "valid"}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("src/ghost.py:7", "no such file"),
        ("src/cart.py:21", "no line 21"),
        ("src/cart.py:0", "no line 0"),
        ("src/cart.py:7-900", "no line 900"),
        ("commit deadbeef", "no such commit"),
        ("a1b2c3d broke it", "no such commit"),
        ("SHOP-1", "the subject"),
        ("https://jira.example.com/browse/SHOP-1", "the subject"),
        ("SHOP-99", "in no prompt"),
        ("3 failed, 2 passed", "in no prompt"),
        ("Probably src/cart.py:7", "a guess"),
        ("probably: `src/cart.py:7`", "a guess"),
        (f"It was maybe introduced by commit {SHA[:7]}", "a guess"),
        ("src/cart.py:7 (probably)", "a guess"),
    ],
)
def test_failures_say_why(reply, reason):
    (citation,) = inquiry(reply, prompt="https://jira.example.com/browse/SHOP-1").citations
    assert citation.verdict == "invalid"
    assert reason in citation.detail


def test_a_guess_counts_once_it_is_confirmed():
    assert inquiry("Probably src/cart.py:7, src/cart.py:8 or Makefile:1").valid_citations == 0
    assert verdicts("Probably src/cart.py:7", "It is src/cart.py:7") == {"src/cart.py:7": "valid"}


def test_ordinary_prose_is_not_cited():
    prose = (
        "UTF-8, SHA-256, ISO-8601 and HTTP-2 on localhost:8080, db.example.com:5432, 10.0.0.1:80 "
        "at 12:30:45 or 2026-12-24T09:10:00Z, 3:1, python:3.11, redis://cache:6379. A defaced "
        "deadbeef, 1700000000, #a1b2c3d4, 123e4567-e89b-12d3-a456-426614174000, request a1b2c3d, "
        "std::vector, items[1:2], 3 failed attempts, test_helper in tests/test_cart.py."
    )
    assert verdicts(prose) == {}


@pytest.mark.parametrize(
    "reply",
    [
        "src/cart.py:7 ./src/cart.py:7 /shop/src/cart.py:7 ../shop/src/cart.py:7 src/cart.py:7-9",
        "cart.py:7, that is src/cart.py:07 or lib/../src/cart.py#L7",
        f"{SHA} {SHA[:7]} {SHA[:12]}",
        f"{URL} <{URL}/> [it]({URL}#top).",
        "SHOP-2 and https://jira.example.com/browse/SHOP-2",
        "1 failed, 3 passed. So 3 tests passed.",
        f"{TEST} fails. Yes, test_total fails.",
    ],
)
def test_repeats_count_once(reply):
    prompt = f"{URL} SHOP-2\nFAILED {TEST}\n1 failed, 3 passed"
    assert list(verdicts(reply, prompt=prompt).values()) == ["valid"]


def test_namesakes_and_other_lines_are_not_repeats():
    assert inquiry("src/cart.py:7 lib/cart.py:7 src/cart.py:8").valid_citations == 3


def test_without_tool_results_only_prompts_are_a_source():
    assert verdicts(f"SHOP-2 SHOP-3 {URL} Makefile:1", prompt="like shop-2", calls=None) == {
        "SHOP-2": "valid",
        "Makefile:1": "valid",
        "SHOP-3": "unchecked",
        URL: "unchecked",
    }


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        ("SHOP-2", [("cat CHANGES", "SHOP-2")]),
        ("SHOP-2", [("git log --oneline --grep SHOP-2", "3f2a9c1 SHOP-2 round down")]),
        ("SHOP-2", [("jira issue view SHOP-2", "Totals are low\nStatus: Open")]),
        ("SHOP-2", [("SHOP-2", '{"key": "SHOP-2", "summary": "Error in totals"}')]),
        (
            "SHOP-2",
            [("site\nSHOP-2", "SHOP-2\nTotals are one cent low after any discount, says Jo")],
        ),
        ("SHOP-2", [("echo SHOP-2", "SHOP-2"), ("git log", "Round down for SHOP-2")]),
        ("SHOP-2", [('echo "next"; jira view SHOP-2', "next\nTotals are low")]),
        ("PR #12", [("git log", "Round down (#12)")]),
        (f"({URL}).", [(f"{URL}\nSummarise this", "The database was down for an hour.")]),
        (URL, [(f"curl -s {URL} || echo failed", "<h1>Database outage</h1>")]),
        (URL, [("cat README.md", f"Read [this]({URL}/).")]),
        (f"`{TEST}` fails", [(f"pytest {TEST}", f"Exit code 1\nFAILED {TEST} - key not found")]),
        (
            "test_new fails",
            [("t.py\ndef test_new(): 1/0", "ok"), ("pytest", "FAILED t.py::test_new")],
        ),
        ("TestTotal passes", [("go test -v", "--- PASS: TestTotal (0.00s)")]),
        ("`✕ rounds half up`", [("npx jest", "  ✕ rounds half up (3 ms)")]),
        ("3 passed, 1 failed", [("pytest", "== 1 failed, 3 passed in 0.1s ==")]),
    ],
)
def test_real_sources(reply, calls):
    assert list(verdicts(reply, calls=calls).values()) == ["valid"]


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        ("SHOP-2", [("git log", "SHOP-23 and MYSHOP-2")]),
        ("SHOP-2", [("echo SHOP-2", "SHOP-2")]),
        ("SHOP-2", [('echo "jira says; SHOP-2 $(date)"', "jira says; SHOP-2 Fri Dec 25")]),
        (
            "SHOP-2",
            [("printf 'a\\nSHOP-2'", "Exit code: 0\nWall time: 0 seconds\nOutput:\na\nSHOP-2")],
        ),
        ("SHOP-2", [("cat <<EOF\nSee SHOP-2\nEOF", "See SHOP-2")]),
        ("SHOP-2", [("jira view SHOP-2", "Issue SHOP-2 does not exist or you lack permission")]),
        ("SHOP-2", [("jira view SHOP-2", "bash: jira: command not found")]),
        ("SHOP-2", [("SHOP-2", "No matches found")]),
        ("SHOP-2", [("SHOP-2", 'Web search results for query: "SHOP-2"\nShops near you')]),
        ("SHOP-2", [("grep -r SHOP-2 .; ls", "README.md src tests")]),
        ("SHOP-2", [("git checkout -b SHOP-2", "Switched to a new branch 'SHOP-2'")]),
        ("SHOP-2", [("echo see SHOP-2 > n.md", ""), ("cat n.md", "Output: see SHOP-2")]),
        ("SHOP-2", [("/tmp/n.md\nSee SHOP-2", "Done"), ("/tmp/n.md", "     1→See SHOP-2")]),
        ("SHOP-2", [("/tmp/n.md\nSee SHOP-2", "Done"), ("grep -rn SHOP-2", "n.md:1:See SHOP-2")]),
        ("SHOP-2", [("wrought-tui status --json", '{"text": "SHOP-2", "verdict": "invalid"}')]),
        (URL, [(f"curl {URL}", "curl: (6) Could not resolve host: status.example.com")]),
        (URL, [(f"{URL}\nSummarise this", "Request failed with status code 404")]),
        (URL, [("cat README.md", f"{URL}8 and {URL}/notes")]),
        (f"{TEST} fails", [("pytest --collect-only -q", TEST)]),
        (f"{TEST} fails", [("pytest -v", f"{TEST} PASSED")]),
        (f"{TEST} fails", [(f"pytest {TEST}", f"ERROR: not found: /shop/{TEST}")]),
        (f"{TEST} fails", [(f"echo FAILED {TEST}", f"FAILED {TEST}")]),
        ("1 failed, 3 passed", [("pytest", "11 failed, 3 passed\n1 failed, 13 passed")]),
    ],
)
def test_echoes_errors_and_near_misses_are_no_source(reply, calls):
    assert list(verdicts(reply, calls=calls).values()) == ["invalid"]


@pytest.mark.parametrize(
    "text",
    [
        "## Hypothesis\n\nCents are lost.\n\n## Evidence\nMore",
        "### 2. Working hypothesis:\nCents are lost.\n\n**Evidence:**\n- a",
        "Hypothesis\n----------\nCents are lost.",
        "**Hypothesis:** Cents are lost.\n\nMore",
        "**Hypothesis**\r\n\r\nCents are lost.\r\n",
        f"# Hypothesis\nCents are lost.\n\n**{CONCLUSION}.**",
        "HYPOTHESIS — Cents are lost.",
        "## Root cause\n\nCents are lost.\n\n## Evidence\nMore",
        "**Root Cause:** Cents are lost.",
        "### Likely root-cause\nCents are lost.\n\nI have enough to write up the findings.",
        "Root cause hypothesis: Cents are lost.",
        "- **State**: Fix\n- **Current hypothesis**: Cents are lost.\n- **Previous result**: fail",
        "State: Fix\nCurrent hypothesis: Cents are lost.\nPrevious verification result: fail",
        "Hypothesis 1: The cache.\n\nHypothesis 2 (revised): Cents are lost.",
    ],
)
def test_hypotheses(text):
    assert find_hypothesis(text) == "Cents are lost."


@pytest.mark.parametrize(
    "text",
    [
        "I have no hypothesis: more digging is needed.",
        "Hypothesis testing is next.",
        "Root cause: unknown",
        "The root cause is still hidden.",
        "## Root cause\n\n## Evidence\nText",
        "## Hypothesis\n\n## Evidence\nText",
        f"## Hypothesis\n{CONCLUSION}.",
        "Current hypothesis: none yet\nPrevious verification result: fail",
        "> Hypothesis: someone else's",
    ],
)
def test_no_hypothesis(text):
    assert find_hypothesis(text) == ""


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "It is not the cache. **{}.**",
        "_{}_",
        "- it is not `the cache`\n\n{}.",
        "It isn't the cache, so {}.",
        "With three citations checked, {}: cents are lost.",
    ],
)
def test_the_conclusion(form):
    assert inquiry(form.format(CONCLUSION), "Anything else?").concluded


@pytest.mark.parametrize(
    "form",
    [
        'The rule is "{}".',
        "“{}”",
        "'{}'",
        "`{}`",
        "> {}.",
        "```\n{}.\n```",
        "I don't think {}.",
        "I can't yet say, honestly, that {}.",
        "I am meant to say:\n\n{}.",
        "Once {}, I will stop.",
        "{} only if the log agrees.",
        "Do {}?",
        "{}. No: I do not have enough to write up findings.",
    ],
)
def test_a_quoted_or_negated_conclusion(form):
    assert not inquiry(form.format(CONCLUSION)).concluded


@pytest.mark.parametrize(
    ("reply", "concluded"),
    [
        ("I have enough to write up the findings.", True),
        ("**I have enough to write up my findings**", True),
        ("I don't have enough to write up the findings.", False),
        ("Once I have enough to write up the findings, I will stop.", False),
        ("I have enough to write up the first part.", False),
    ],
)
def test_the_conclusion_with_an_article(reply, concluded):
    assert inquiry(reply).concluded == concluded


def test_cook_requests():
    assert is_cook_request("Investigate SHOP-1 in cook mode")
    assert is_cook_request("In Cook-Mode, investigate why totals don't add up.")
    assert not is_cook_request("Investigate SHOP-1")
    assert not is_cook_request("Fix the tests in cook mode")
    assert not is_cook_request("Investigate SHOP-1, but not in cook mode")
    assert not is_cook_request("Don't investigate this in cook mode")


def test_a_flood_is_capped_and_does_not_hide_a_correction():
    looked_up = []
    flood = " ".join(f"commit {number:07x}" for number in range(5000))
    conversation = Conversation(replies=(flood, "src/cart.py:7"), tool_calls=())
    found = assess(conversation, "", read_line=read_line, commit_subject=looked_up.append)
    assert len(looked_up) < MAX_CHECKED
    assert len(found.citations) == MAX_KEPT
    assert found.valid_citations == 1


@pytest.mark.parametrize(
    "unit", ["a", " ", "[", "a/", "/[a]", "a:1 ", "SHOP-2 ", "echo '", "http://"]
)
def test_a_5_mb_line_finishes(unit):
    line = unit * (5_000_000 // len(unit))
    found = inquiry(f"Hypothesis: SHOP-2 {line}", prompt=line, calls=[(line, line)])
    assert found.hypothesis
    assert not is_cook_request(line)
    assert not find_hypothesis(line)


PIECES = [*"`[]()#:-/.\n '\"\\*\0", "Hypothesis", "probably", "FAILED", "1 failed", "http://", "7"]
WORDS = st.sampled_from([*PIECES, *PATHS, SHA, URL, TEST, CONCLUSION, "SHOP-2", "echo "])
TEXTS = st.lists(WORDS | st.text(max_size=4), max_size=25).map("".join)


@settings(max_examples=200)
@given(TEXTS, TEXTS, TEXTS)
def test_any_text_is_read_and_repeating_it_adds_nothing(reply, given_to_tool, subject):
    context = {"calls": [(given_to_tool, reply)], "subject": subject}
    found = inquiry(reply, **context)
    assert found == inquiry(reply, reply, **context)
    assert found.model_dump_json()
