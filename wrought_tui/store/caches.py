"""Small records lie beside the state. Losing one loses no loop, so a failed write is ignored."""

import os
from contextlib import suppress
from pathlib import Path

from pydantic import ConfigDict, ValidationError

from wrought_tui.loop.record import Record
from wrought_tui.store.layout import Store, digest
from wrought_tui.system.files import write_atomically
from wrought_tui.system.paths import state_folder

_MAX_VISITORS = 5


class Visitors(Record):
    """Other sessions' stops are counted here, since they must not change the state."""

    model_config = ConfigDict(defer_build=True)  # Most stops never need it.

    loop_id: str = ""
    stops: int = 0
    sessions: tuple[str, ...] = ()


def read_visitors(store: Store, loop_id: str) -> Visitors:
    with suppress(OSError, ValidationError):
        seen = Visitors.model_validate_json((store.private / "visitors.json").read_bytes())
        if seen.loop_id == loop_id:
            return seen
    return Visitors(loop_id=loop_id)


def record_visitor(store: Store, loop_id: str, session_id: str) -> None:
    seen = read_visitors(store, loop_id)
    sessions = tuple(dict.fromkeys((session_id, *seen.sessions)))[:_MAX_VISITORS]
    seen = seen.replace(stops=seen.stops + 1, sessions=sessions)
    with suppress(OSError):
        write_atomically(store.private / "visitors.json", seen.model_dump_json().encode())


def is_first_mention(store: Store, text: str) -> bool:
    """Return False if this was said last, so that a lasting fault is told only once."""
    said, mark = store.private / "said", digest(text.encode(errors="replace")).encode()
    with suppress(OSError):
        if said.read_bytes() == mark:
            return False
    with suppress(OSError), store.locked(writing=True):
        write_atomically(said, mark)
    return True


def known_projects_folder() -> Path:
    return state_folder() / "projects"


def remember_project(root: Path) -> None:
    # A sandbox may forbid this. The next hook then does it.
    entry = known_projects_folder() / digest(bytes(root))
    with suppress(OSError):
        if not entry.exists():
            write_atomically(entry, bytes(root))


def known_projects() -> list[Path]:
    projects = []
    for entry in known_projects_folder().glob("[0-9a-f]*"):
        with suppress(OSError):
            projects.append(Path(os.fsdecode(entry.read_bytes())))
    return sorted(projects)
