"""Guards on the verifier itself: when exit 0 is no pass."""

from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.runners import PARSERS
from wrought_tui.loop.findings import RequiredTests, TestReport
from wrought_tui.text import join_names, pluralize

_GROUP_END = Pattern(r"/| > | › |::|\[")
_SOURCE_FILE = Pattern(r"[^:>›]+\.(?:pyi?|ipynb|[cm]?[jt]sx?|json|toml|vue)$")


def refusal(reading: TestReport, bar: RequiredTests) -> str | None:
    """Why this run is no pass although it exited 0. None if it stands: doubt never refuses."""
    if reading.ran == 0 and not reading.passed:
        return "no test ran"
    skipped = set(reading.skipped_names)
    if dodged := [name for name in bar.once_failing if skipped and _is_among(name, skipped)]:
        return (
            f"{pluralize(len(dodged), 'test')} that failed earlier "
            f"{'is' if len(dodged) == 1 else 'are'} now skipped or expected to fail: "
            f"{join_names(dodged)}"
        )
    if reading.ran is not None and bar.ran is not None and reading.ran < bar.ran:
        return (
            f"only {pluralize(reading.ran, 'test')} ran, against {bar.ran} in the last failing run"
        )
    return None


def search_term(failure_name: str, runner: str) -> str | None:
    """Text that some source file holds for as long as this test exists. None where unsure."""
    readers = [reader for reader in PARSERS if reader.name in runner.split("+")]
    if len(readers) > 1 and _SOURCE_FILE.match(failure_name):
        return None  # a checker's finding
    # In a chain, the name may be any runner's, so all that can read it must agree.
    terms = {reader.search_term(failure_name) for reader in readers if reader.search_term}
    terms.discard(None)
    return terms.pop() if len(terms) == 1 else None


def _is_among(name: str, skipped: set[str]) -> bool:
    """Skipping a suite or a parent skips the tests inside it."""
    groups = (name[: end.start()] for end in _GROUP_END.compiled.finditer(name))
    return name in skipped or not skipped.isdisjoint(groups)
