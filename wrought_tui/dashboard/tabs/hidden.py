from wrought_tui.loop.phases import Redline
from wrought_tui.views.activity import find_source
from wrought_tui.views.status import LoopView


def explain_hidden(name: str, view: LoopView) -> str:
    """Return a sentence if the tab is hidden, or else ""."""
    loop = view.loop
    match name:
        case "Diff" if view.store.investigation or not loop.has_verifier:
            return "An investigation changes no files, so it has no diffs."
        case "Diff" if not loop.trees:
            return "This loop has no checkpoints, so it has no diffs. They need git."
        case "Redline" if not loop.preset.has_redline:
            return f"The {loop.preset.name} preset has no Redline."
        case "Redline" if loop.redline is Redline.UNUSED:
            return (
                "This loop has not reached its Redline. One pass by a stronger model is offered "
                "when the budget is spent on a failure that was seen before."
            )
        case "Proof" if not loop.has_verifier:
            return "An investigation runs no tests, so it has no proof."
        case "Proof" if not (loop.can_prove or loop.doubts):
            return "This loop's passes are not checked: its proof is turned off, or it has no git."
        case "Agent" if find_source(view) is None:
            return "No transcript is known for this loop. A client names it at the agent's stop."
    return ""
