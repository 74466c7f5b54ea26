"""The processes of a Redline: the one pass, and the reruns that expose a flaky test."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from wrought_tui.clients.client import Client, last_line
from wrought_tui.clients.registry import CLIENTS, DEFAULT_CLIENT
from wrought_tui.engine import process
from wrought_tui.engine.brief import brief
from wrought_tui.engine.controls import act, check
from wrought_tui.engine.iteration import activity_folder
from wrought_tui.engine.ledger import Ledger
from wrought_tui.engine.masking import taken_in
from wrought_tui.engine.supervisor import Command
from wrought_tui.engine.survey import LoopView
from wrought_tui.engine.verifier import run_gate
from wrought_tui.engine.worktree import Worktree
from wrought_tui.loop.answer import PassReply
from wrought_tui.loop.errors import Problem
from wrought_tui.loop.events import Approve, PassFinished, Rerun, RerunsFinished
from wrought_tui.loop.model import Loop
from wrought_tui.loop.rules.redline import RERUNS
from wrought_tui.loop.text import listed, one_line
from wrought_tui.loop.words import MAX_BRIEF
from wrought_tui.project import capsules
from wrought_tui.project.config import config_path, read_config
from wrought_tui.project.files import replace
from wrought_tui.project.locks import RunLock

BRIEF = "brief.md"
REPLY = "reply.md"
MANUAL_STEPS = (
    "In Claude Code, switch with /model, then send any prompt: the brief goes with it. "
    "/model also changes your saved default."
)
_PASS_TIMEOUT = 1800.0
_MAX_REPLY_BYTES = 2_000_000


def client_of(loop: Loop) -> Client:
    return CLIENTS.get(loop.owner.client, CLIENTS[DEFAULT_CLIENT])


def _write(view: LoopView, name: str, text: str) -> Path:
    path = capsules.confined(view.project, view.capsules / "redline") / name
    replace(path, text.encode())
    return path


def approve_manually(view: LoopView) -> Loop:
    text = brief(view, room=MAX_BRIEF - 500)
    loop = act(view, Approve(manual_brief=text)).after
    _write(view, BRIEF, text)
    return loop


def approve(view: LoopView, model: str, script: str = "") -> Loop:
    """Runs the pass, and returns when it is over."""
    event = Approve(model=one_line(model, 100))
    check(view, event)
    if not event.model or event.model.startswith("-"):
        raise Problem("Name the model that should answer.")
    script = script or read_config().escalation_command
    client = client_of(view.loop)
    default = client.escalation(event.model, os.environ)
    if script:
        argv, env = process.bash(script), {**os.environ, "WROUGHT_MODEL": event.model}
    elif default:
        argv, env = default
    else:
        raise Problem(
            f"{client.title} has no read-only pass of its own. Give --command, or set "
            f"escalation_command in {config_path()}."
        )
    ledger = Ledger(view.store)
    change = act(view, event)
    loop = change.after
    with ledger.doing(change) as lock:
        brief_file = _write(view, BRIEF, brief(view._replace(loop=loop)))
        command = Command(argv, view.project, env, _PASS_TIMEOUT)
        reply = _ask(ledger, lock, command, brief_file, None if script else client)
        if not reply.unreachable:
            # The state keeps the reply too, and a model that answered must not be asked again.
            with suppress(OSError):
                _write(view, REPLY, reply.text + "\n")
        ledger.apply(loop.loop_id, PassFinished(loop.activities, reply))
    return ledger.latest.after


def _ask(
    ledger: Ledger, lock: RunLock, command: Command, brief_file: Path, client: Client | None
) -> PassReply:
    """`client` reads the output of its own command. Any other command prints the candidate."""
    output = bytearray()

    def keep(chunk: bytes) -> None:
        output.extend(chunk[: _MAX_REPLY_BYTES - len(output)])

    with brief_file.open("rb") as stdin, tempfile.NamedTemporaryFile() as stderr:
        command = command._replace(stdin=stdin.fileno(), stderr=stderr.fileno())
        exit_code = process.run(command, lock, keep, ledger.notice_edits)
        complaint = capsules.tail(Path(stderr.name), 4000) if exit_code else ""
    text = output.decode(errors="replace")
    if exit_code is None:
        reply = PassReply(unreachable=f"no reply within {_PASS_TIMEOUT / 60:g} minutes")
    elif client:
        reply = client.read_escalation(f"{text}\n{complaint}", exit_code)
    elif exit_code:
        why = last_line(f"{text}\n{complaint}", exit_code)
        reply = PassReply(unreachable=f"the command failed (exit {exit_code}): {why}")
    else:
        reply = PassReply(text)
    return reply._replace(
        text=taken_in(reply.text),
        model=one_line(reply.model),
        no_answer=taken_in(reply.no_answer, 300),
        unreachable=taken_in(reply.unreachable, 300),
    )


def rerun(view: LoopView) -> Loop:
    """Runs the verifier again on the unchanged tree, at no cost in budget."""
    check(view, Rerun())
    if changed := Worktree(view.project, view.loop).changed_since(view.loop.settled_tree):
        raise Problem(
            f"Files have changed since the last iteration ({listed(changed, 3)}), so a rerun "
            f"would prove nothing. Run `wrought-tui rewind {view.loop.next_index}` first."
        )
    ledger = Ledger(view.store)
    change = act(view, Rerun())
    loop = change.after
    with ledger.doing(change) as lock:
        parent, runs = activity_folder(ledger, loop), []
        for number in range(1, RERUNS + 1):
            folder = capsules.fresh(parent / str(number))
            runs.append(run_gate(ledger, loop, lock, folder, f"(rerun {number})"))
            capsules.write_result(folder, runs[-1])
        ledger.apply(loop.loop_id, RerunsFinished(loop.activities, tuple(runs)))
    return ledger.latest.after
