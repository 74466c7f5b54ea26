"""Wrought's Findings Trackers: which finding a document belongs to, and recording a pass."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, unquote

from wrought_tui.errors import UserError
from wrought_tui.interop.documents import list_documents, resolve_in_project
from wrought_tui.interop.tracker.layout import TrackerLayout, split_finding_ids
from wrought_tui.interop.tracker.update import TrackerRow, UnknownLayout, mark_implementing
from wrought_tui.system import files

FOLDER = "docs/findings"
_KEEP_BYTES = "surrogateescape"


def find_finding(
    root: Path, document: Path | None, finding_id: str | None
) -> tuple[str | None, str]:
    """Return the finding's id, and its tracker's project-relative path or ""."""
    trackers = _read_trackers(root)
    linking = {
        path: ids
        for path, layout in trackers.items()
        if document and (ids := _find_linking_findings(layout, root / document, root / FOLDER))
    }
    if not finding_id:
        return next((("+".join(ids), path) for path, ids in linking.items()), (None, ""))
    wanted = set(split_finding_ids(finding_id))
    if linking:
        return finding_id, max(linking, key=lambda path: len(wanted.intersection(linking[path])))
    # Every tracker numbers from F1, so an id alone settles it only when it is unique.
    holding = [path for path, layout in trackers.items() if wanted <= layout.sections.keys()]
    return finding_id, holding[0] if len(holding) == 1 else ""


def _read_trackers(root: Path) -> dict[str, TrackerLayout]:
    trackers = {}
    for path in list_documents(root, FOLDER):
        if "tracker" in path.name.lower():
            data = b""
            with suppress(UserError):  # A huge or locked file must not keep loops from starting.
                data = files.read_limited(path) or b""
            trackers[f"{FOLDER}/{path.name}"] = TrackerLayout(files.decode(data, path, _KEEP_BYTES))
    return trackers


def _find_linking_findings(layout: TrackerLayout, document: Path, folder: Path) -> list[str]:
    # A finding's report, RCA and plan can share a name, so a folder that is given must agree.
    namesake = folder / document.name
    has_namesake = os.path.exists(namesake) and namesake.resolve() != document.resolve()
    in_its_folder = re.escape(document.parent.name) + r"[/\\]"
    start = in_its_folder if has_namesake else rf"(?:{in_its_folder}|(?<![/\\])(?:\./)?)"
    mention = re.compile(rf"(?<![\w.-]){start}{re.escape(document.name)}(?!\w)", re.IGNORECASE)
    mentions = [number for number, line in enumerate(layout.lines) if mention.search(unquote(line))]

    ids = [name for name, lines in layout.sections.items() if any(n in lines for n in mentions)]
    if not ids and (changelog := layout.find_table("date", "action")):
        rows = " ".join(layout.lines[number] for number in mentions if number in changelog.rows)
        ids = [name for name in layout.sections if re.search(rf"\b{name}\b", rows)]
    return ids


def record_pass(
    root: Path,
    tracker_path: str,
    finding_id: str,
    capsule: str,
    now: datetime,
    *,
    unproven: bool = False,
    linked: bool = True,
) -> bool:
    """Move the findings to Implementing. If that can't be done, change nothing and return False."""
    path = resolve_in_project(root, tracker_path)
    try:
        if path is None or (data := files.read_limited(path)) is None:
            return False
        text = files.decode(data, path, _KEEP_BYTES)
        link = quote(os.path.relpath(root / capsule, (root / tracker_path).parent), safe="/+")
        entry = TrackerRow(
            time=now.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC"),
            capsule=capsule,
            link=link if linked else "",
            ascii_only=bool(re.search("[\udc80-\udcff]", text)),
            remark=" The pass is unproven." if unproven else "",
        )
        updated = mark_implementing(text, split_finding_ids(finding_id), entry)
        if updated != text:
            bom = data.removesuffix(text.encode(errors=_KEEP_BYTES))
            files.write_atomically(path, bom + updated.encode(errors=_KEEP_BYTES))
    except (UnknownLayout, UnicodeError, UserError, OSError):
        return False
    return True
