"""Why a task leaves the line, as errors and as events."""

from wrought_tui.errors import UserError
from wrought_tui.runner import branch
from wrought_tui.runner.retire import survey
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.faults import describe_error
from wrought_tui.system.masking import mask
from wrought_tui.task import events, reasons
from wrought_tui.task.messages import describe_refusal
from wrought_tui.text import one_line

_MOST_NAMES = 20


class Rejected(UserError):
    """The change conflicts, or a hook or a test refuses it."""

    def __init__(self, reason: reasons.Rejection) -> None:
        super().__init__(describe_refusal(reason))
        self.reason = reason


class Delayed(UserError):
    def __init__(self, reason: reasons.WaitsFor) -> None:
        super().__init__(describe_refusal(reason))
        self.reason = reason


def to_event(files: TaskFiles, error: BaseException) -> events.Misfit | events.Obstructed:
    if isinstance(error, Rejected) and isinstance(error.reason, reasons.TestsFail):
        strays = survey(files, task := files.read(), branch.find_tip(task) or "HEAD").strays
        omitted = tuple(one_line(path) for path in strays if not path.endswith(".git/"))
        return events.Misfit(error.reason.replace(omitted=omitted[:_MOST_NAMES]))
    if isinstance(error, Rejected):
        return events.Misfit(error.reason)
    if isinstance(error, Delayed):
        return events.Obstructed(error.reason)
    why = mask(describe_error(error)) if isinstance(error, Exception) else "It was interrupted."
    return events.Obstructed(reasons.Obstacle(message=why))
