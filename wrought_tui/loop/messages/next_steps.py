"""The command and the purpose of each next step."""

import shlex

from wrought_tui.loop.next_steps import NextStep, Verb

# A verb with no entry has no command: only the dashboard dismisses.
_WORDS = {
    Verb.ACCEPT: ("accept", "once you have read its doubts"),
    Verb.ADOPT: ("resume --adopt", "once you have read its verifier_command"),
    Verb.APPROVE: ("approve --oracle-checked --model NAME", "to ask a stronger model"),
    Verb.CANCEL: ("cancel", "to end it"),
    Verb.DECLINE: ("decline", "to end it"),
    Verb.DISCARD: ("land --discard", "to drop it"),
    Verb.EXTEND: ("extend {}", "to reopen it"),
    Verb.FIX_COMMAND: ("fix-oracle --verifier CMD", "to correct the command"),
    Verb.FIX_TEST: ("fix-oracle NOTE", "if a test is wrong"),
    Verb.HAND_OVER: ("handover", "to give it to another session"),
    Verb.LAND: ("land", "to land it"),
    Verb.LAND_AGAIN: ("land", "to try it again"),
    Verb.OPEN_PR: ("land --pr", "to put it on a branch of its own"),
    Verb.REDO: ("extend {}", "to have the agent redo it"),
    Verb.RERUN: ("rerun", "to prove it as it stands"),
    Verb.RESUME: ("resume", "to go on"),
    Verb.RETRY: ("resume", "to try it again as it was"),
    Verb.REWIND: ("rewind 0", "to take its edits back"),
    Verb.SEND_BACK: ("extend {}", "to send it back"),
    Verb.STEER: ("steer TEXT", "and then `resume` to send a note"),
    Verb.UNDO_REWIND: ("rewind --undo", "to bring its fix back"),
}
_TAKE_NAMES = (Verb.LAND, Verb.LAND_AGAIN, Verb.OPEN_PR, Verb.DISCARD)
_BY_HAND = {
    Verb.ANSWER: "attend to the agent in its terminal",
    Verb.RUN_AGAIN: "your `run` command again, which rereads the list",
}


def format_command(step: NextStep, task: str = "") -> str:
    words = ["wrought-tui", _WORDS[step.verb][0].format(step.iterations)]
    if task:
        words += [] if step.verb in _TAKE_NAMES else ["--loop"]
    return " ".join([*words, shlex.quote(task)] if task else words)


def describe_steps(steps: list[NextStep], task: str = "", most: int = 3) -> str:
    choices = [
        _BY_HAND.get(step.verb) or f"`{format_command(step, task)}` {_WORDS[step.verb][1]}"
        for step in steps
        if step.verb in _WORDS or step.verb in _BY_HAND
    ]
    return ", or ".join(choices[:most])
