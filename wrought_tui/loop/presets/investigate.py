from wrought_tui.loop.findings import CITATIONS_NEEDED, CONCLUSION
from wrought_tui.loop.presets.base import Preset

PRESET = Preset(
    name="investigate",
    subject="ticket key or question",
    log_heading="Investigation notes",
    budget=10,
    hard_cap=10,
    has_redline=False,
    cites=True,
    task=(
        "Investigate: {subject}\n"
        "The deliverable is a hypothesis, not a fix: change no files. Write it under a "
        f"`Hypothesis` heading, with at least {CITATIONS_NEEDED} distinct citations: a "
        "path:line, a commit SHA, or a ticket key, URL or test result that a tool showed you. "
        "Each is checked when you stop. When the evidence is enough, and only then, say: "
        f"{CONCLUSION}."
    ),
    success="the hypothesis stands on checked citations after {iterations}",
)
