"""What the operator does in a review: comment, send back, reword, and edit by hand."""

from functools import partial

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input.context import ActionContext
from wrought_tui.dashboard.input.dialogs.base import Dialog, add_toast
from wrought_tui.dashboard.input.dialogs.common import Confirm, Form, FormField
from wrought_tui.dashboard.input.dialogs.writing import Writing
from wrought_tui.dashboard.input.handlers.export import run_editor
from wrought_tui.dashboard.input.handlers.proof import extend_with_note, send_back
from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.model.feed.file_changes import read_stamp
from wrought_tui.dashboard.review.source import locate_comments
from wrought_tui.engine import controls
from wrought_tui.errors import UserError
from wrought_tui.interop.documents import resolve_in_project
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop
from wrought_tui.store.comments import Comment, delete_comments, format_comments, save_comment
from wrought_tui.text import pluralize

_QUOTED_LINES = 5


def comment(context: ActionContext) -> Dialog | None:
    diff = context.panes.detail.diff
    try:
        return _write(context, (diff.range_start is None and diff.comment) or diff.begin_comment())
    except UserError as error:
        show_toast(context.app, str(error), "warning")
        return None


def comment_on_all(context: ActionContext) -> Dialog:
    return _write(context, Comment())


def _write(context: ActionContext, draft: Comment) -> Dialog:
    diff, path = context.panes.detail.diff, locate_comments(context.view)
    if not draft.is_outdated:
        draft = draft.replace(tree=diff.reading.tree)

    def save(text: str) -> None:
        save_comment(path, draft.replace(text=text))

    intro = [f"On {draft.place}", *draft.lines[:_QUOTED_LINES]]
    return Writing("Comment", intro, draft.text, save, enter_saves=True, then=diff.reread_comments)


def delete_comment(context: ActionContext) -> Dialog | None:
    if not (found := context.panes.detail.diff.comment):
        show_toast(context.app, f"Go to a comment first, with {name_key('next_comment')}.")
        return None
    work = partial(delete_comments, locate_comments(context.view), [found.id])
    return Confirm("Delete", None, f"Delete the comment on {found.place}?\n\n{found.text}", work)


def send_comments(context: ActionContext) -> Dialog | None:
    view, diff = context.view, context.panes.detail.diff
    diff.reread_comments()
    if not (comments := list(diff.stream.comments.values())):
        if view.loop.proof is Proof.UNPROVEN:
            return send_back(context)
        show_toast(context.app, f"Write a comment first, with {name_key('comment')}.", "warning")
        return None
    count, note = pluralize(len(comments), "comment"), format_comments(comments)

    def send(iterations: str | None = None) -> Loop:
        if iterations is None:
            loop = controls.steer(view, note)
        else:
            loop = extend_with_note(view, note, iterations)
        delete_comments(locate_comments(view), [comment.id for comment in comments])
        return loop

    work = add_toast(context, send, f"Sent to the agent: {count}.")
    text = f"The agent gets {count} as one message, with paths, line numbers and lines."
    if view.loop.active:
        return Confirm("Send", view, text, work)
    text += " What comes back is proven anew."
    return Form("Send back", view, text, [FormField("Iterations to add", "2")], work)


def reword(context: ActionContext) -> Dialog:
    intro = ["A subject, a blank line and a body. Empty brings back the agent's."]
    save = add_toast(context, partial(controls.reword, context.view), "The message is saved.")
    message = context.panes.detail.diff.reading.message
    return Writing("Commit message", intro, message, save, enter_saves=False)


def edit_line(context: ActionContext) -> None:
    diff, view = context.panes.detail.diff, context.view
    # The name comes from the agent's change, and may be a link that leads anywhere.
    path = resolve_in_project(view.project, diff.file.path) if diff.file else None
    if not (path and path.is_file()):
        show_toast(context.app, "Go to a line of a file that is in the project.", "warning")
        return
    before = read_stamp(path)
    run_editor(context.app, path, diff.find_line())
    if read_stamp(path) != before:
        context.feed.check_now()
        if view.task:
            show_toast(context.app, f"Edited. Press {name_key('regrade')} to grade and prove it.")


def regrade(context: ActionContext) -> Dialog:
    text = "Grade and prove the worktree as it stands? No agent runs, and no budget is spent."
    work = add_toast(context, partial(controls.regrade, context.view), "It is being graded.")
    return Confirm("Rerun", context.view, text, work)
