"""The commands that only read."""

import json
import os
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

import click

from wrought_tui.cli.options import example, json_option, loop_option, project_option, say
from wrought_tui.cli.select_loop import NO_LOOP, find_likeliest, select_loop
from wrought_tui.cli.task_table import describe_totals, format_groups
from wrought_tui.errors import UserError
from wrought_tui.evidence.output import read_output
from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.messages.next_steps import describe_steps
from wrought_tui.loop.next_steps import list_loop_steps
from wrought_tui.loop.phases import Redline, Status
from wrought_tui.loop.proof import CHECK_TITLES, Proof, ProofReport
from wrought_tui.store.caches import known_projects
from wrought_tui.store.run_log import read_command_output
from wrought_tui.store.schema import FORMAT, dump_loop
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.masking import mask, mask_output
from wrought_tui.task.state import TaskState
from wrought_tui.text import join_names, one_line
from wrought_tui.times import sort_key
from wrought_tui.views.overview import (
    Group,
    Row,
    describe_regression,
    summarize_loop,
    summarize_task,
)
from wrought_tui.views.redline_evidence import gather_evidence
from wrought_tui.views.report import write_report
from wrought_tui.views.status import LoopView, ProjectView, read_project, read_worktrees
from wrought_tui.views.tasks import TaskView, read_task, read_tasks

_PUBLIC_KEYS = (
    "loop_id",
    "preset",
    "finding_id",
    "title",
    "status",
    "reason",
    "redline",
    "current_iteration",
    "max_iterations",
    "started_at",
    "session_id",
    "cancelled_by",
    "closing_note",
    "proof",
)
_PUBLIC_ROW_KEYS = ("iteration", "result", "exit_code", "timestamp", "signature")
_ROWS_SHOWN = 10


@click.command(epilog=example("status", "status --check --proven"))
@json_option
@click.option("--all", "everywhere", is_flag=True, help="Every known project.")
@click.option(
    "--check", is_flag=True, help="Exit 0 only if the work has passed, undoubted and unchanged."
)
@click.option(
    "--proven",
    is_flag=True,
    help="With --check: an unchecked pass fails too.",
)
@project_option
def status(project: Path, as_json: bool, everywhere: bool, check: bool, proven: bool) -> None:
    """Show the current or last loop, the investigations and the tasks."""
    others = [root for root in known_projects() if os.path.isdir(root)] if everywhere else []
    projects = [read_project(root) for root in dict.fromkeys([project, *others])]
    views = [_add_edits(view) for found in projects for view in found.loops]
    problems = [problem for found in projects for problem in found.problems]
    tasks = [task for found in projects for task in read_tasks(found.path, problems)]
    tasks = [task.with_edits(_add_edits(task.view)) if task.view else task for task in tasks]
    if as_json:
        lists = {"loops": list(map(_format_json, views)), "tasks": list(map(_format_task, tasks))}
        click.echo(json.dumps({"format": FORMAT} | lists, indent=2))
    else:
        shown = {view.project for view in views}
        views += [v for w in read_worktrees(project) if w.path not in shown for v in w.loops]
        if views or tasks or not problems:
            say(_describe_all(project, views, tasks) or NO_LOOP.format(project))
    for problem in problems:
        say(f"Error: {problem}", err=True)
    judged = projects if (check or proven) and not problems else []
    results = [result for found in judged for result in _have_passed(found, tasks, proven=proven)]
    if problems or (judged and not (results and all(results))):
        raise click.exceptions.Exit(1)


def _describe_all(project: Path, views: list[LoopView], tasks: list[TaskView]) -> str:
    """One project's own loops are shown in full. Any more get one line each."""
    if not tasks and (len(views) < 2 or all(view.project == project for view in views)):
        return "\n\n".join(_describe(view, view.project != project) for view in views)
    if not views and len(tasks) == 1 and tasks[0].view and not tasks[0].own_reason:
        return _describe(tasks[0].view, with_project=False)
    advice = {found.name: found.advice for found in tasks if found.task.project == str(project)}
    placed = [(view.project, summarize_loop(view)) for view in views]
    placed += [(Path(found.task.project), summarize_task(found)) for found in tasks]
    rows = [
        row if root == project else row._replace(name=f"{one_line(root.name, 40)}: {row.name}")
        for root, row in placed
    ]

    def advise(row: Row) -> list[str]:
        steps = advice.get(row.name) if row.group is Group.NEEDS_YOU else ""
        return [f"Next: {steps}"] if steps else []

    return f"{format_groups(rows, advise)}\n\n{describe_totals(rows)}."


def _have_passed(found: ProjectView, tasks: list[TaskView], *, proven: bool) -> list[bool]:
    """Judge the project's loop, and the tasks that are no older.

    An investigation that passed says nothing about the project's own loop.
    """
    likeliest = find_likeliest(found.loops)
    views = [view for view in found.loops if not view.store.investigation or view in likeliest]
    results = [_check_pass(view, proven=proven) for view in views]
    starts = (view.loop.started_at for view in views if not view.store.investigation)
    since = sort_key(next(starts, ""))
    for one in tasks:
        task, view = one.task, one.view
        began = sort_key(view.loop.started_at if view else task.created_at)
        if (
            task.project == str(found.path)
            and began >= since
            and task.state is not TaskState.DISCARDED
        ):
            is_done = one.may_land or task.state in (TaskState.LANDING, TaskState.LANDED)
            if not is_done:
                say(mask(f"Task {one.name} is {one.state}. {one.reason}"), err=True)
            results.append(is_done and (not view or _check_pass(view, proven=proven)))
    return results


def _check_pass(view: LoopView, *, proven: bool) -> bool:
    loop = view.loop
    if loop.status is not Status.PASSED or loop.untrusted:
        return False
    if loop.rewound:
        say(f"{loop.label} passed, but a rewind has taken its fix away.", err=True)
        return False
    objections = list(loop.doubts or [loop.reason]) if loop.proof is Proof.UNPROVEN else []
    if proven and loop.proof is Proof.UNCHECKED:
        objections.append("The pass was not checked.")
    objections += filter(None, [_add_edits(view, strict=True).edits])
    for objection in objections:
        say(mask(f"Unproven: {loop.label}: {objection}"), err=True)
    return not objections


def _add_edits(view: LoopView, *, strict: bool = False) -> LoopView:
    if view.has_fix_in_place and not view.edited:
        from wrought_tui.runner.edits import find_edits

        with nullcontext() if strict else suppress(UserError):
            return view._replace(edited=tuple(find_edits(view)))
    return view


def _format_json(view: LoopView) -> dict[str, Any]:
    state, second = dump_loop(view.loop), view.loop.second_tests
    return {
        "project": str(view.project),
        **{key: state[key] for key in _PUBLIC_KEYS},
        "verifier_command": mask(view.loop.verifier_command),
        "regression_command": mask(view.loop.regression_command),
        "doubts": list(map(mask, view.loop.doubts)),
        "second_tests": second and second.model_dump(exclude={"is_shown"}),
        "needs_you": view.needs_operator,
        "branch": view.loop.branch or None,
        "cost_usd": view.cost_usd,
        "warnings": list(map(mask, view.warnings)),
        "history": [{key: row[key] for key in _PUBLIC_ROW_KEYS} for row in state["history"]],
    }


def _format_task(found: TaskView) -> dict[str, Any]:
    task, usage = found.task, found.task.total_usage
    return {
        "name": task.name,
        "project": task.project,
        "state": found.state,
        "reason": mask(found.reason),
        "needs_you": found.needs_operator,
        "ready": found.is_ready,
        "branch": task.branch,
        "worktree": task.worktree if os.path.isdir(task.worktree) else None,
        "denials": task.denials,
        "resume_command": found.resume_command or None,
        "tokens": {"input": usage.input_tokens, "output": usage.output_tokens}
        if usage.input_tokens
        else None,
        "loop": _format_json(found.view) if found.view else None,
    }


def _describe(view: LoopView, with_project: bool) -> str:
    loop, task = view.loop, view.task
    found = task and read_task(TaskFiles.named(Path(task.project), task.name))
    owner = (
        loop.session.id and f"{loop.session.id}, last stop {loop.session.last_stop_at or 'none'}"
    )
    proof = (loop.last_run and loop.last_run.proof) or ProofReport()
    steps = list_loop_steps(loop, is_stale=bool(view.stale))
    facts = [
        ("Project", str(view.project) if with_project else ""),
        ("Title", loop.title),
        ("Verifier", loop.verifier_command),
        ("Regression", describe_regression(loop)),
        ("Branch", loop.branch),
        ("Session", "" if view.task else owner or ""),
        *(_describe_task(found, view) if found else ()),
        ("Capsules", os.path.relpath(view.capsules) if loop.history else ""),
        ("Redline", "" if loop.redline is Redline.UNUSED else to_operator.describe_redline(loop)),
        ("Hypothesis", loop.last_run.hypothesis if loop.last_run else ""),
        *(
            (
                f"Iteration {row.number}",
                f"{row.result}  {row.signature[:4]}  {row.summary}",
            )
            for row in loop.attempts[-_ROWS_SHOWN:]
        ),
        *((f.label, f.text) for f in gather_evidence(view) if loop.status is Status.REDLINE),
        ("Elsewhere", loop.generalize_note),
        ("Closing note", loop.closing_note),
        *(
            (CHECK_TITLES[c.name], f"{to_operator.CHECK_MARKS[c.result]} {c.detail}")
            for c in proof.checks
        ),
        ("Code", join_names(proof.code, 10)),
        ("Tests", join_names(proof.tests, 10)),
        ("Shown", " ".join(proof.facts) if loop.proof is Proof.PROVEN else ""),
        *(("Doubt" if text in loop.doubts else "Warning", text) for text in view.warnings),
        ("Next", found.advice if found else describe_steps(steps)),
    ]
    budget = f"{loop.current_iteration}/{loop.max_iterations}"
    lines = [f"  {label:16} {one_line(mask(text), 600)}" for label, text in facts if text]
    return "\n".join(
        [
            f"{loop.label}: {to_operator.describe_standing(loop)} {budget}",
            f"  {loop.reason}",
            *lines,
        ]
    )


def _describe_task(found: TaskView, view: LoopView) -> list[tuple[str, str]]:
    cost = "unknown" if view.cost_usd is None else f"${view.cost_usd:.2f}"
    task = f"{found.name}, {found.state}"
    return [
        ("Task", task),
        ("Cost", cost),
        ("Denied", found.denials),
        ("Open", found.resume_command),
    ]


@click.command(epilog=example("report > pull-request.md"))
@project_option
@loop_option
def report(project: Path, loop_id: str | None) -> None:
    """Print a Markdown account of a loop, fit for a pull request."""
    say(write_report(select_loop(project, loop_id)))


@click.command(epilog=example("explain docs/capsules/F1/iter_0/run.log --exit-code 1"))
@click.argument("log", type=click.File("rb"))
@click.option("--exit-code", metavar="N", type=int, help="What the command exited with.")
@json_option
@project_option
def explain(project: Path, log: BinaryIO, exit_code: int | None, as_json: bool) -> None:
    """Show what the engine reads in a verifier's output. LOG may be - for stdin."""
    report = read_output(mask_output(read_command_output(log)), exit_code)
    if as_json:
        fields = ("runner", "signature", "failing", "excerpt", "passed", "failed", "skipped")
        click.echo(json.dumps({name: getattr(report, name) for name in fields}, indent=2))
        return
    counts = {"passed": report.passed, "failed": report.failed, "skipped": report.skipped}
    say(f"Runner     {report.runner}")
    say(f"Signature  {report.signature or 'none'}")
    say("Counts     " + ", ".join(f"{'?' if n is None else n} {of}" for of, n in counts.items()))
    for failure in report.failures:
        say(f"Failing    {one_line(failure.name)}: {one_line(failure.reason)}")
    say(report.excerpt and f"\n{report.excerpt}")
