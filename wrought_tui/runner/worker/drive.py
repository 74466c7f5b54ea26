"""Alternates a task's turns and stops, until its loop rests."""

import os
import time
from contextlib import suppress
from pathlib import Path

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.driver import Outcome
from wrought_tui.clients.events import EventKind, HookEvent
from wrought_tui.engine.grading import Job
from wrought_tui.engine.stop import answer_event
from wrought_tui.errors import UserError
from wrought_tui.evidence.commit_proposal import split_proposal
from wrought_tui.loop import events
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.runner import by_products, commands
from wrought_tui.runner.queue import caps
from wrought_tui.runner.worker.launcher import POLL, Launcher, is_conversation_lost
from wrought_tui.runner.worker.prompts import Prompts
from wrought_tui.runner.worker.turn import Turn
from wrought_tui.store import capsules
from wrought_tui.store.agent_log import AgentLog
from wrought_tui.store.tasks import TaskFiles, locate_loop
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.masking import sanitize
from wrought_tui.task import reasons
from wrought_tui.task.messages import describe_pause
from wrought_tui.task.state import Task
from wrought_tui.text import clip, one_line

RETRY_WAITS = (1, 4, 15)
_MOST_STOPS_WITH_NO_AGENT = 3
_AFTER_FULL = (
    "An earlier conversation on this task ran out of room. Its edits are still in the files, so "
    "look at them first."
)


class TaskLoop:
    def __init__(self, files: TaskFiles) -> None:
        self._files = files
        self._launcher = Launcher(files)
        self._loop_file = LoopFile(locate_loop(self._task))
        self._stamp: object = None
        self._loop = Loop()
        self._crashes = 0
        self._is_writer_halted = False

    @property
    def _task(self) -> Task:
        return self._launcher.task

    def read_loop(self) -> Loop:
        """Return the loop, which is parsed again only if its file has changed."""
        self._loop_file.notice_edits()
        status = os.stat(self._loop_file.store.private_state)
        if (stamp := (status.st_ino, status.st_ctime_ns, status.st_size)) != self._stamp:
            loop = self._loop_file.read()
            if loop is None or loop.loop_id != self._task.loop_id:
                raise UserError("Its loop has been replaced.")
            self._stamp, self._loop = stamp, loop
        return self._loop

    def withhold_turn(self, reason: str, *, by_cap: bool = True) -> None:
        self._loop_file.apply(self._task.loop_id, events.TurnWithheld(reason, by_cap))

    def grade_imported(self) -> None:
        """Stop once for each step that a pass may ask of an agent, such as a test."""
        for _ in range(_MOST_STOPS_WITH_NO_AGENT):
            loop = self.read_loop()
            if loop.phase is not Phase.WORKING or (loop.last_run and not loop.last_run.passed):
                break
            self._take_messages(loop)
            self._stop("")
        if (loop := self.read_loop()).awaits_turn:
            verdict = loop.last_run.verdict if loop.last_run else "nothing was verified"
            self.withhold_turn(f"On the commits of {self._task.branch}, {verdict}.", by_cap=False)

    def drive(self) -> None:
        prompts = Prompts.load(self._files, self._task, self.read_loop())
        while (loop := self.read_loop()).awaits_turn:
            if loop.by_hand or loop.grading_owed:
                prompts = prompts.replace(last_message=None).save(self._files)
                self._stop("")
            elif prompts.last_message is not None and not _has_news(loop):
                self._stop(prompts.last_message)
                if self._is_writer_halted:  # That turn is graded again when the loop goes on.
                    if cap := self._launcher.find_cap():
                        self.withhold_turn(describe_pause(cap))
                    continue
                prompts = prompts.replace(last_message=None)
                if not _has_news(self.read_loop()):  # Otherwise the next turn saves this.
                    prompts.save(self._files)
            elif cap := self._launcher.find_cap():
                self.withhold_turn(describe_pause(cap))
            elif self._launcher.must_wait():
                time.sleep(POLL)
            else:
                prompts = prompts.add_messages(loop).save(self._files)
                prompts = self._take_turn(loop, prompts).save(self._files)

    def _build_sender(self) -> events.Sender:
        task = self._task
        return events.Sender(task.conversation or task.name, task.launch.client or "command")

    def _take_messages(self, loop: Loop) -> Loop:
        event = events.TurnBegan(self._build_sender(), loop.delivery.messages)
        return self._loop_file.apply(loop.loop_id, event).loop

    def _stop(self, message: str) -> None:
        sender, text = self._build_sender(), sanitize(message)
        event = HookEvent(sender.client, EventKind.STOP, sender.id, text=text)
        event = event._replace(model=self._task.launch.model)
        self._is_writer_halted = False
        stopped = events.AgentStopped(sender, text)
        with by_products.watch(self._files, self._task):
            answer_event(self._loop_file, self._task.loop_id, stopped, event, self._examine_pass)
        # Its services may have made way for those of the second tests.
        if commands.needs_setup(self._files) and self.read_loop().awaits_turn:
            commands.set_up(self._files)

    def _examine_pass(self, job: Job, run: Run) -> Run:
        from wrought_tui.runner.second_tests.check import examine_pass  # Most stops are no pass.

        return examine_pass(self._files, self._take_writers_turn, job, run)

    def _take_writers_turn(self, job: Job, root: Path, prompt: str) -> Outcome | None:
        from wrought_tui.runner.worker.writer import take_writers_turn

        def is_halted() -> bool:
            is_wanted = self.read_loop().pause_requested or job.lock.revoked
            return is_wanted or time.time() >= self._task.launch.deadline

        outcome = take_writers_turn(self._files, self._launcher, job.loop, root, prompt, is_halted)
        self._is_writer_halted = outcome is None
        return outcome

    def _take_turn(self, loop: Loop, prompts: Prompts) -> Prompts:
        self._launcher.hold(None)
        if not self._task.launched:
            self._launcher.task = self._files.update(launched=True)
        task = self._task
        launch, folder = task.launch, self._loop_file.store.capsules(loop)
        driver = self._launcher.build_driver(loop, task.conversation)
        log = AgentLog(capsules.confine(self._loop_file.store.root, folder) / capsules.AGENT_LOG)
        turn = Turn(self._files, task, driver, log)

        untaken = [loop]

        def must_stop() -> bool:
            if untaken:  # This write overlaps with the agent's start.
                return not self._take_messages(untaken.pop()).awaits_turn
            latest = self.read_loop()
            is_overtaken = not latest.awaits_turn or _has_news(latest)
            return is_overtaken or turn.is_silent or time.time() >= launch.deadline

        with suppress(OSError):
            log.add([AgentEvent("prompt", prompts.compose(resumed=True))])
        outcome = turn.run(prompts.compose(resumed=bool(task.conversation)), must_stop)
        self._launcher.task = self._files.read()
        if outcome and outcome.ending == "done":
            self._crashes = 0
            caps.note_success(self._files.folder.parent)
            message = sanitize(self._take_proposal(loop, outcome.text))
            # An agent with no conversation would not know what it has tried.
            echo = (
                ()
                if driver.conversation or not message
                else (f"You replied:\n{clip(message, 1500)}",)
            )
            texts = prompts.texts + echo
            return prompts.replace(texts=texts, heard=len(texts), last_message=message)
        if outcome:
            outcome = outcome._replace(text=one_line(sanitize(outcome.text), 160).rstrip("."))
            with suppress(OSError):
                log.add([AgentEvent("note", f"The turn failed: {outcome.text}.")])
            if outcome.ending == "full":
                return self._leave_conversation(
                    prompts, outcome, was_new=not task.conversation, has_worked=turn.has_answered
                )
            self._handle_failure(
                outcome, was_resumed=bool(task.conversation) and not turn.has_answered
            )
        elif turn.is_silent:
            self.withhold_turn("The agent sent nothing for 30 minutes.")
        is_heard = turn.has_answered and driver.keeps_cut_turns
        return prompts.replace(heard=len(prompts.texts)) if is_heard else prompts

    def _take_proposal(self, loop: Loop, reply: str) -> str:
        """Keep the reply's commit message before anything is clipped, and return the rest."""
        rest, proposal = split_proposal(reply)
        if not (proposal and loop.has_verifier):
            return reply
        self._launcher.task = self._files.update(proposed_message=sanitize(proposal))
        return rest or proposal

    def _leave_conversation(
        self, prompts: Prompts, outcome: Outcome, *, was_new: bool, has_worked: bool
    ) -> Prompts:
        """Leave a full conversation. The next gets the task and all feedback."""
        self._launcher.task = self._files.change(Task.forget_conversation)
        if was_new and not has_worked:
            self.withhold_turn(
                f"Even a new conversation is too long for the model: {outcome.text}. "
                "Shorten the prompt, or choose another --model."
            )
            return prompts
        texts = prompts.texts + (_AFTER_FULL,) * (_AFTER_FULL not in prompts.texts)
        # A turn that fills a conversation by itself is graded, so that the budget bounds them.
        return prompts.replace(texts=texts, heard=len(texts), last_message="" if was_new else None)

    def _handle_failure(self, outcome: Outcome, *, was_resumed: bool) -> None:
        if self._launcher.note_cap(outcome):
            return
        if was_resumed and is_conversation_lost(outcome):
            self._launcher.task = self._files.change(Task.forget_conversation)
        elif self._crashes == len(RETRY_WAITS):
            self.withhold_turn(f"The agent crashed {self._crashes + 1} times: {outcome.text}.")
        else:
            self._launcher.retry_at = time.monotonic() + RETRY_WAITS[self._crashes]
            self._crashes += 1
            self._launcher.hold(reasons.AgentCrashed(message=outcome.text))


def _has_news(loop: Loop) -> bool:
    """The agent must hear these messages before it goes on, or is graded."""
    return loop.delivery.holds("task", "steer", "notice")
