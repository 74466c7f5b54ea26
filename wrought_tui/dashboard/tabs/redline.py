"""The Redline tab shows the evidence, the brief, the candidate and the outcome."""

from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.styles import DOUBT, MUTED, PROOF_STYLES, join_with_dots, line, prose
from wrought_tui.dashboard.widgets.page import Block, heading, label_facts, paragraphs
from wrought_tui.loop.phases import Phase, Redline, Status
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.views.overview import shorten_test
from wrought_tui.views.redline_evidence import gather_evidence
from wrought_tui.views.status import LoopView

_LONGEST_BRIEF = 200_000
_STATES = {
    Redline.OFFERED: "On offer. Rule out a fault in the test first: press {key}.",
    Redline.GENERATING: "The one pass is under way. It goes on if you quit.",
    Redline.DECLINED: "Declined. No other model was asked.",
}


def build_evidence(view: LoopView) -> list[Block]:
    """List doubts about the test first, since a long failure can fill the page."""
    return [
        Block(prose(f"! {fact.text}", DOUBT) if fact.suspect else prose(fact.text), fact.label)
        for fact in sorted(gather_evidence(view, shorten_test), key=lambda fact: not fact.suspect)
    ]


def build_redline(view: LoopView) -> list[Block]:
    loop, escalation = view.loop, view.loop.escalation
    cost = "" if escalation.cost_usd is None else f"${escalation.cost_usd:.4f}"
    model = join_with_dots(line(escalation.model or escalation.requested_model), line(cost, MUTED))
    sent = capsules.read_tail(view.capsules / "redline" / "brief.md", _LONGEST_BRIEF)
    reply_label = "Candidate" if loop.redline is Redline.CANDIDATE else "Reply"
    return paragraphs(
        label_facts({"Outcome": line(_describe_outcome(loop)), "Model": model}),
        [Block(prose(escalation.reply), reply_label)] if escalation.reply else [],
        # The evidence speaks of the last run, which after a pass has no failure to show.
        [] if loop.last_run and loop.last_run.passed else build_evidence(view),
        [heading("The brief that was sent"), Block(prose(sent, MUTED))] if sent else [],
    )


def _describe_outcome(loop: Loop) -> str:
    if loop.redline is Redline.CANDIDATE and not loop.active:
        endings = {Status.PASSED: "the verifier then passed", Status.EXHAUSTED: "it did not pass"}
        ending = endings.get(loop.status, "the loop was cancelled")
        worth = f" ({PROOF_STYLES[loop.proof].word})" if loop.proof else ""
        return f"{loop.escalation.model} gave a candidate, and {ending}{worth}."
    if loop.redline is Redline.OFFERED and not loop.active:
        return "It was on offer when the loop ended."
    if loop.phase is Phase.MANUAL:
        return loop.reason
    state = _STATES.get(loop.redline, "").format(key=name_key("approve"))
    return f"{loop.escalation.outcome} {state}"
