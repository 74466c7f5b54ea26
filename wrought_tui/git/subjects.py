"""How a project's people word their commits."""

import os
import re
from pathlib import Path

from wrought_tui.git.command import ask_git
from wrought_tui.text import one_line

_MOST = 10
_BOT = r"(?i)\bbot\b|dependabot|renovate|github-actions|pre-commit-ci|semantic-release"


def list_recent_subjects(project: Path) -> list[str]:
    options = ("-200", "--no-merges", "--no-show-signature", "--format=%an %ae%x00%s")
    log = os.fsencode(ask_git(project, "log", *options) or "").decode(errors="replace")
    rows = (line.partition("\0") for line in log.split("\n"))
    subjects = (one_line(subject, 100) for who, _, subject in rows if not re.search(_BOT, who))
    return list(dict.fromkeys(filter(None, subjects)))[:_MOST]
