"""The About pane says what a loop checks, and where its agent and its files are."""

from pathlib import Path

from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.styles import line, shorten_home
from wrought_tui.dashboard.widgets.page import Block
from wrought_tui.loop.state import Loop
from wrought_tui.system.masking import mask
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import one_line
from wrought_tui.views.status import LoopView


def build_resume_command(loop: Loop, folder: Path | None) -> str:
    if not loop.session.id:
        return ""
    from wrought_tui.clients.registry import CLIENTS

    client = CLIENTS.get(loop.session.client)
    return client.resume_command(one_line(loop.session.id), folder) if client else ""


def build_about(entry: LoopEntry) -> list[Block]:
    if entry.view is None:
        return []
    view = entry.view
    loop, task, project = view.loop, view.task, view.project
    inside = view.capsules.is_relative_to(project)
    capsules = view.capsules.relative_to(project) if inside else view.capsules
    facts = {
        "Subject": "" if loop.subject == loop.title else loop.subject,
        "Verifier": mask(loop.verifier_command),
        "Regression": mask(loop.regression_command),
        **(_list_task_facts(task, view.cost_usd) if task else {"Branch": entry.branch}),
        "tmux": loop.session.tmux_pane if loop.active else "",
        "Resume": _describe_resume(view),
        "Capsules": str(capsules) if inside or task else "",
        "Loop": f"{loop.loop_id} ({loop.preset.name})",
    }
    return [Block(line(shorten_home(text), limit=600), key) for key, text in facts.items() if text]


def _describe_resume(view: LoopView) -> str:
    loop, task, project = view.loop, view.task, view.project
    if task is None:
        return build_resume_command(loop, project if (project / ".git").is_file() else None)
    if task.finished:
        return ""  # A conversation belongs to its worktree, which is gone.
    # Until its client names the conversation, a task's session goes by the task's name.
    session = loop.with_session(id=task.conversation, client=task.launch.client)
    return build_resume_command(session, project)


def _list_task_facts(task: Task, cost: float | None) -> dict[str, str]:
    usage = task.total_usage
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    spent = ("" if cost is None else f"${cost:.2f}", tokens if usage.output_tokens else "")
    return {
        "Branch": task.branch if task.keeps_branch or not task.finished else "",
        "Commit": task.commit[:10] if task.state is TaskState.LANDED else "",
        "Worktree": "" if task.finished else task.worktree,
        "Cost": " · ".join(filter(None, spent)),
    }
