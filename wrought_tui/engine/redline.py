"""Runs a Redline's processes: the escalation, and reruns that expose a flaky test."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from wrought_tui.clients.client import Client, find_cause
from wrought_tui.clients.registry import CLIENTS, DEFAULT_CLIENT
from wrought_tui.config import config_path, read_config
from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.controls import act, check
from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.steps import run_steps
from wrought_tui.engine.tasks import follow_loop
from wrought_tui.errors import UserError
from wrought_tui.loop.effects import RedlineReply
from wrought_tui.loop.events import Approve, RedlineAnswered, Rerun, RerunsFinished
from wrought_tui.loop.messages.to_agent import MAX_BRIEF
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.rules.on_redline import RERUNS
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import bash_argv, run_command
from wrought_tui.process.supervisor import Command
from wrought_tui.store import capsules
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system import swap
from wrought_tui.system.files import write_atomically
from wrought_tui.system.locks import RunLock
from wrought_tui.system.masking import sanitize
from wrought_tui.text import join_names, one_line
from wrought_tui.views.brief import write_brief
from wrought_tui.views.status import LoopView

BRIEF = "brief.md"
REPLY = "reply.md"
MANUAL_STEPS = (
    "In Claude Code, switch with /model, then send any prompt: the brief goes with it. "
    "/model also changes your saved default."
)
_ESCALATION_TIMEOUT = 1800.0
_MAX_REPLY_BYTES = 2_000_000


def client_of(loop: Loop) -> Client:
    return CLIENTS.get(loop.session.client, CLIENTS[DEFAULT_CLIENT])


def build_default_pass(loop: Loop, model: str) -> tuple[list[str], dict[str, str]] | None:
    """Return the client's own read-only command. An agent that `--agent` names has none."""
    if loop.task and loop.session.client not in CLIENTS:
        return None
    return client_of(loop).build_escalation(model, os.environ)


def explain_no_default_pass() -> str:
    return (
        "This agent has no read-only pass of its own. Give --command, or set "
        f"escalation_command in {config_path()}."
    )


def _write(view: LoopView, name: str, text: str) -> Path:
    path = capsules.confine(view.project, view.capsules / "redline") / name
    write_atomically(path, text.encode())
    return path


def approve_manually(view: LoopView) -> Loop:
    text = write_brief(view, room=MAX_BRIEF - 500)
    loop = act(view, Approve(manual_brief=text)).loop
    _write(view, BRIEF, text)
    return loop


def approve(view: LoopView, model: str, script: str = "") -> Loop:
    """Ask the stronger model, and return when it has answered."""
    event = Approve(model=one_line(model, 100))
    check(view, event)
    if not event.model or event.model.startswith("-"):
        raise UserError("Name the model that should answer.")
    script = script or read_config().escalation_command
    client = client_of(view.loop)
    default = build_default_pass(view.loop, event.model)
    if script:
        argv, env = bash_argv(script), {**os.environ, "WROUGHT_MODEL": event.model}
    elif default:
        argv, env = default
    else:
        raise UserError(explain_no_default_pass())
    loop_file = LoopFile(view.store)

    def escalate(loop: Loop, lock: RunLock) -> RedlineAnswered:
        brief_file = _write(view, BRIEF, write_brief(view._replace(loop=loop)))
        command = Command(argv, view.project, env, _ESCALATION_TIMEOUT)
        reply = _ask(loop_file, lock, command, brief_file, None if script else client)
        if not reply.unreachable:
            # The state keeps the reply too, and a model that answered must not be asked again.
            with suppress(OSError):
                _write(view, REPLY, reply.text + "\n")
        return RedlineAnswered(loop.activities, reply)

    loop = loop_file.perform(act(view, event), escalate).loop
    follow_loop(view, loop)
    return loop


def _ask(
    loop_file: LoopFile, lock: RunLock, command: Command, brief_file: Path, client: Client | None
) -> RedlineReply:
    """Run the command. `client` reads its own command's output; any other prints the candidate."""
    output = bytearray()

    def keep(chunk: bytes) -> None:
        output.extend(chunk[: _MAX_REPLY_BYTES - len(output)])

    with brief_file.open("rb") as stdin, tempfile.NamedTemporaryFile() as stderr:
        command = command._replace(stdin=stdin.fileno(), stderr=stderr.fileno())
        exit_code = run_command(command, lock, keep, loop_file.notice_edits)
        complaint = capsules.read_tail(Path(stderr.name), 4000) if exit_code else ""
    text = output.decode(errors="replace")
    if exit_code is None:
        reply = RedlineReply(unreachable=f"no reply within {_ESCALATION_TIMEOUT / 60:g} minutes")
    elif client:
        reply = client.read_escalation(f"{text}\n{complaint}", exit_code)
    elif exit_code:
        why = find_cause(f"{text}\n{complaint}", exit_code)
        reply = RedlineReply(unreachable=f"the command failed (exit {exit_code}): {why}")
    else:
        reply = RedlineReply(text)
    return reply._replace(
        text=sanitize(reply.text),
        model=one_line(reply.model),
        no_answer=sanitize(reply.no_answer, 300),
        unreachable=sanitize(reply.unreachable, 300),
    )


def wants_regrading(view: LoopView) -> bool:
    """Tell which of its two jobs `rerun` has."""
    if not view.task or view.loop.phase is not Phase.OFFERED:
        return bool(view.task)
    return bool(LoopCheckpoints(view.project, view.loop).changed_since(view.loop.settled_tree))


def rerun(view: LoopView) -> Loop:
    """Run the verifier again on the unchanged tree, at no cost in budget."""
    check(view, Rerun())
    if view.task and view.task.spec.teardown:
        raise UserError("This task's teardown has run, so a rerun would show nothing.")
    swap.recover(view.project)
    if changed := LoopCheckpoints(view.project, view.loop).changed_since(view.loop.settled_tree):
        raise UserError(
            f"Files have changed since the last iteration ({join_names(changed, 3)}), so a rerun "
            f"would prove nothing. Run `wrought-tui rewind {view.loop.next_index}` first."
        )
    loop_file = LoopFile(view.store)

    def run_again(loop: Loop, lock: RunLock) -> RerunsFinished:
        job = Job.for_activity(loop_file, loop, lock)
        parent, runs = job.make_folder(), []
        for number in range(1, RERUNS + 1):
            folder = capsules.make_empty(parent / str(number))
            runs.append(run_steps(job, folder, f"(rerun {number})"))
            capsules.write_result(folder, runs[-1])
        return RerunsFinished(loop.activities, tuple(runs))

    return loop_file.perform(act(view, Rerun()), run_again).loop
