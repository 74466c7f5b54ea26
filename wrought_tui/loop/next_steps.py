"""What the operator can do about a loop that won't go on by itself, the likeliest step first."""

from enum import Enum, auto
from typing import NamedTuple

from wrought_tui.loop.phases import Phase
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop

_USUAL_EXTENSION = 3


class Verb(Enum):
    ACCEPT = auto()
    ADOPT = auto()
    ANSWER = auto()
    APPROVE = auto()
    CANCEL = auto()
    DECLINE = auto()
    DISCARD = auto()
    DISMISS = auto()
    EXTEND = auto()
    FIX_COMMAND = auto()
    FIX_TEST = auto()
    HAND_OVER = auto()
    LAND = auto()
    LAND_AGAIN = auto()
    OPEN_PR = auto()
    REDO = auto()
    RERUN = auto()
    RESUME = auto()
    RETRY = auto()
    REWIND = auto()
    RUN_AGAIN = auto()
    SEND_BACK = auto()
    STEER = auto()
    UNDO_REWIND = auto()


class NextStep(NamedTuple):
    verb: Verb
    iterations: int = _USUAL_EXTENSION
    """For a verb that grants some."""


def list_loop_steps(loop: Loop, *, is_stale: bool = False) -> list[NextStep]:
    iterations = min(_USUAL_EXTENSION, loop.iteration_cap - loop.max_iterations)
    barred = set() if iterations else {Verb.EXTEND, Verb.SEND_BACK}
    if not (iterations and loop.has_verifier):
        barred |= {Verb.FIX_COMMAND, Verb.FIX_TEST}
    verbs = _choose_verbs(loop, is_stale=is_stale)
    return [NextStep(verb, iterations) for verb in verbs if verb not in barred]


def _choose_verbs(loop: Loop, *, is_stale: bool) -> list[Verb]:
    match loop.phase:
        case _ if loop.untrusted:
            is_waiting = loop.needs_operator or loop.is_given_up
            return [Verb.ADOPT] * is_waiting + [Verb.CANCEL] * loop.active
        case Phase.PAUSED if loop.failed_starts and not loop.waived_variables:
            return [Verb.RESUME, Verb.FIX_COMMAND]
        case Phase.PAUSED if loop.question and not loop.delivery.holds("steer"):
            return [Verb.STEER, Verb.RESUME, Verb.FIX_TEST]
        case Phase.PAUSED:
            return [Verb.RESUME, Verb.STEER]
        case Phase.OFFERED:
            return [Verb.APPROVE, Verb.FIX_TEST, Verb.DECLINE]
        case Phase.RERUNNING:
            return [Verb.FIX_TEST, Verb.DECLINE]
        case Phase.MANUAL:
            return [Verb.ANSWER, Verb.DECLINE]
        case Phase.PASSED if loop.rewound:
            return [Verb.UNDO_REWIND]
        case Phase.PASSED if loop.proof is Proof.UNPROVEN:
            return [Verb.ACCEPT, Verb.SEND_BACK]
        case Phase.EXHAUSTED:
            dismiss = [Verb.DISMISS] * (not loop.dismissed)
            has_edits = bool(loop.start_tree) and not (loop.changed_nothing or loop.undo_tree)
            return [Verb.EXTEND, *[Verb.REWIND] * has_edits, *dismiss]
        case Phase.WORKING if loop.session.asking:
            return [Verb.ANSWER]
        case Phase.WORKING if loop.task:
            return []  # Its worker goes on.
        case Phase.WORKING if loop.session.id and is_stale:
            return [Verb.HAND_OVER, Verb.CANCEL]
        case Phase.WORKING if loop.session.waiting or is_stale:
            return [Verb.ANSWER, Verb.HAND_OVER if loop.session.id else Verb.CANCEL]
    return [Verb.CANCEL] * is_stale
