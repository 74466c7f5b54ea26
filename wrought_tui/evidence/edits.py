"""Which edits may have changed the verdict, and not the code that it is about."""

import re

from wrought_tui.evidence.oracle import _CONFIG_FILE, oracle_files

_SCRIPT = r"""(?m)(?:^|[;&|(])\s*(?:(?:ba|da|z)?sh\s+(?:-\w+\s+)*)?["']?(?:\./)?([\w./-]+)"""


def oracle_edits(*, edited: list[str], added: list[str], command: str) -> list[str]:
    """A new test is honest work, but a new config file can switch old tests off."""
    scripts = re.findall(_SCRIPT, command)
    config = [path for path in oracle_files(added) if _is_config(path.rpartition("/")[2])]
    return sorted({*oracle_files(edited), *(path for path in edited if path in scripts), *config})


def _is_config(name: str) -> bool:
    return name == "conftest.py" or bool(_CONFIG_FILE.match(name))
