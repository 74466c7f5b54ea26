"""The conditions of the moves in `machine.py`, and what those change besides the state."""

from wrought_tui.errors import UserError
from wrought_tui.loop.fields import MAX_ITERATIONS
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop
from wrought_tui.task import edits, events, messages, reasons
from wrought_tui.task.state import Task
from wrought_tui.text import join_paragraphs

_SAYS_IF_DERIVED = {"verifier": "verifier_derived", "regression": "derive_regression"}


def is_landable(loop: Loop | None) -> bool:
    has_passed = loop and loop.phase is Phase.PASSED
    return bool(loop and has_passed and loop.proof is not Proof.UNPROVEN and not loop.rewound)


def has_pass(task: Task, event: events.Land | events.Rehearse) -> bool:
    return is_landable(event.loop)


def is_held_by_hooks(task: Task, event: events.Relisted) -> bool:
    """The list or the config may now allow what they lacked."""
    return isinstance(task.reason, reasons.HookBlocked)


def may_send_back(task: Task, loop: Loop, rejection: reasons.Rejection) -> bool:
    is_for_agent = not isinstance(rejection, reasons.HookBlocked | reasons.AltersTests)
    has_agent = task.launched and not task.calls_no_agent
    return is_for_agent and has_agent and not task.sent_back and loop.budget_left


def is_new_work(task: Task, event: events.Relisted) -> bool:
    spec = event.fresh.spec
    return task.spec.assignment != spec.assignment or task.spec.is_namesake_of(spec)


def was_never_begun(task: Task, event: events.Relisted) -> bool:
    """Only its branch said that it had landed, so that is looked at again."""
    return not task.base


def has_work(task: Task, event: events.Relisted) -> bool:
    loop = event.loop
    awaits_agent = (loop.awaits_turn or loop.paused_by_cap) if loop else not task.prepared
    is_lost = task.checked_out and not event.has_worktree
    return awaits_agent or is_lost or _is_outdated(task, event)


def _is_outdated(task: Task, event: events.Relisted) -> bool:
    """Until an agent is launched, a task follows the list and HEAD."""
    is_current = task.spec == event.fresh.spec.replace(source=task.spec.source)
    return not (task.launched or (is_current and (task.imported or task.base == event.head)))


def renew(task: Task, event: events.Relisted) -> Task:
    return event.fresh.replace(renewed=is_new_work(task, event))


def take_launch(task: Task, event: events.Relisted) -> Task:
    launch = event.fresh.launch
    if (launch.client, launch.acp) != (task.launch.client, task.launch.acp):
        task = _change_client(task)
    return task.replace(launch=launch, calls_no_agent=False)


def _change_client(task: Task) -> Task:
    return task.forget_conversation().replace(writer=task.writer.replace(conversation=""))


def take_up(task: Task, event: events.Relisted) -> Task:
    fresh, task = event.fresh, take_launch(task, event)
    if task.launched:
        return task
    if task.spec.assignment != fresh.spec.assignment:
        task = task.replace(imported="")
    task = task.forget_loop() if _is_outdated(task, event) else task
    return task.replace(spec=fresh.spec, created_at=fresh.created_at, position=fresh.position)


def is_reopened(task: Task, event: events.Edited) -> bool:
    return bool(event.loop and event.loop.phase is Phase.WORKING)


def take_edits(task: Task, event: events.Edited) -> Task:
    keys = edits.list_edits(task.spec, event.spec)
    if any(key in keys for key in edits.PROBLEM_KEYS):
        task = task.forget_writer()
    outdated = {*keys, *(_SAYS_IF_DERIVED.get(key) for key in keys)}
    return task.replace(
        spec=event.spec,
        overrides={key: value for key, value in task.overrides.items() if key not in outdated},
        is_set_up=task.is_set_up and "setup" not in keys,
    )


def reopen(task: Task, event: events.Edited) -> Task:
    return take_edits(task, event).replace(rehearsal=None, commit="", sent_back=False)


def start_over(task: Task, event: events.Replaced) -> Task:
    """Only what the earlier attempt has cost is carried over."""
    blank = dict.fromkeys(("briefing", "opening", "imported", "proposed_message", "message"), "")
    task = task.forget_loop().forget_writer().replace(**blank)
    return task.replace(spec=event.spec, overrides={}, launched=False, renewed=True, merge=None)


def import_commits(task: Task, event: events.FoundCommits) -> Task:
    return task.forget_loop().replace(imported=event.tip)


def extend_deadline(task: Task, event: events.Wake) -> Task:
    deadline = max(task.launch.deadline, event.now + task.launch.seconds)
    launch = task.launch.replace(deadline=deadline, dry_run=False)
    return task.replace(launch=launch, calls_no_agent=False, rehearsal=None)


def begin_anew(task: Task, event: events.Redo) -> Task:
    if not 1 <= event.iterations <= MAX_ITERATIONS:
        raise UserError(f"Extend by 1 to {MAX_ITERATIONS} iterations.")
    briefing = join_paragraphs(_explain(task.reason), event.note)
    return _redo(task, event.loop, event.iterations, briefing).replace(sent_back=False)


def send_back(task: Task, event: events.SentBack) -> Task:
    briefing = _explain(event.rejection)
    left = event.loop.max_iterations - event.loop.current_iteration
    return _redo(task, event.loop, left, briefing).replace(sent_back=True)


def _explain(reason: reasons.Reason | None) -> str:
    hint = "If the hook objects only to the message, change no file, and give a new `COMMIT:`."
    is_hook = isinstance(reason, reasons.HookRefused)
    return join_paragraphs(messages.explain_rejection(reason), hint * is_hook)


def _redo(task: Task, loop: Loop, iterations: int, briefing: str) -> Task:
    """Give it a new loop, which begins on top of the ready tasks before it, and knows why."""
    overrides = {
        "max_iterations": iterations,
        "verifier": loop.verifier_command,
        "verifier_derived": loop.verifier_derived,
        "regression": loop.given_regression,
        "derive_regression": loop.regression_derived,
    }
    return task.forget_loop().replace(overrides=overrides, briefing=briefing, imported="")


def note_rehearsal(task: Task, event: events.Rehearsed) -> Task:
    return task.replace(rehearsal=event.rehearsal)


def outdate(task: Task, event: events.Event) -> Task:
    return task.replace(rehearsal=None, calls_no_agent=True)


def reword(task: Task, event: events.Reworded) -> Task:
    """The hooks have yet to see the new message."""
    return outdate(task, event).replace(message=event.message)


def depends_on(task: Task, name: str) -> bool:
    """It was redone upon the other, or is blocked by it."""
    reason = task.reason
    blockers = reason.tasks if isinstance(reason, reasons.Conflict) else ()
    broken = reason.broken_task if isinstance(reason, reasons.TestsFail) else ""
    return name in (*task.upon, *blockers, broken)


def forget_rehearsal(task: Task, event: events.Event) -> Task:
    return task.replace(rehearsal=None)


def note_outcome(task: Task, event: events.Published) -> Task:
    return task.replace(keeps_branch=isinstance(event.reason, reasons.PullRequest))
