"""Every run sees the variables that `start` saw. They are kept in a private file of the user's.

A secret is kept by name only, and its value is taken from the process that makes the run.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.clients.registry import VERIFIER_VARIABLE, is_clients_variable
from wrought_tui.evidence.secrets import Masker
from wrought_tui.evidence.secrets.kinds import is_secret_variable
from wrought_tui.loop.fields import ENVIRONMENT_KEPT
from wrought_tui.loop.state import Loop
from wrought_tui.system.environment import read_users_environment
from wrought_tui.system.files import read_foreign_text, write_atomically
from wrought_tui.system.paths import PRIVATE_FOLDER, config_folder, project_state_folder

SLOT_VARIABLES = ("WROUGHT_SLOT", "WROUGHT_PORT", "TMPDIR")
"""A task that goes on after a rest may have another slot."""
PORTS_PER_SLOT = 10
_FILE = "environment.json"
_THE_SHELLS_OWN = ("PWD", "OLDPWD", "SHLVL", "_", VERIFIER_VARIABLE)
# A client may keep its own key from its hooks, and tests rarely need it.
_CLIENTS_KEYS = ("ANTHROPIC_", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY")
# A connection string, a query or a list of options may hold a secret under a harmless name.
_SECRET_SETTING = (
    r"(?i)(?:password|passwd|pwd|passphrase|secret|token|(?:api|access|account|secret)[-_]?key|\bsig)"
    r"""(?:\s*=|["']\s*:)\s*["']?[^\s;&"']{4}|--(?:password|token|secret|api-key) \S{4}"""
    r"|authorization\s*[=:]\s*\S{4}"
)


class RunEnvironment(NamedTuple):
    variables: dict[str, str]
    missing: tuple[str, ...] = ()
    """`start` saw these secrets, and this process lacks them."""


def split_secrets(variables: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """Return the variables that may be written down, and the names of the others."""
    masker = Masker(os.environ)
    secret = [name for name, value in variables.items() if _holds_secret(name, value, masker)]
    return {name: value for name, value in variables.items() if name not in secret}, secret


def save_environment(root: Path, loop: Loop) -> None:
    plain, secret = split_secrets(_read_variables())
    data = json.dumps({"loop_id": loop.loop_id, "variables": plain, "secrets": secret}).encode()
    try:
        write_atomically(project_state_folder(root) / _FILE, data, mode=0o600)
    except OSError:  # A client's sandbox keeps us in the project, where git ignores this folder.
        write_atomically(root / PRIVATE_FOLDER / _FILE, data, mode=0o600)


def build_environment(root: Path, loop: Loop) -> RunEnvironment:
    present = _read_variables()
    variables, secrets = _load(root, loop)
    if variables is None:  # An older release, or a hand-written state file, started this loop.
        replaced = ENVIRONMENT_KEPT if loop.environment else ()
        variables = {k: v for k, v in present.items() if k not in replaced} | loop.environment
    current = (*secrets, *(SLOT_VARIABLES if loop.task else ()))
    variables |= {name: present[name] for name in current if name in present}
    # A login shell, as Codex uses, may have reset the PATH under an active virtual environment.
    folders = variables.get("PATH", "").split(os.pathsep)
    venv = [f"{variables['VIRTUAL_ENV']}/bin"] if variables.get("VIRTUAL_ENV") else []
    folders = [*(f for f in venv if f not in folders), *folders, *os.get_exec_path(present)]
    variables |= {
        "PATH": os.pathsep.join(dict.fromkeys(filter(None, folders))),
        VERIFIER_VARIABLE: "1",
    }
    needed = (name for name in secrets if not name.startswith(_CLIENTS_KEYS))
    return RunEnvironment(variables, tuple(name for name in needed if name not in present))


def put_own_code_first(
    variables: Mapping[str, str], top: Path, python_folders: tuple[str, ...]
) -> dict[str, str]:
    """Python searches PYTHONPATH before it follows an editable install into another checkout."""
    if not python_folders:
        return dict(variables)
    folders = (*(str(top / folder) for folder in python_folders), variables.get("PYTHONPATH"))
    return {**variables, "PYTHONPATH": os.pathsep.join(filter(None, folders))}


def bypass_caches(variables: dict[str, str]) -> dict[str, str]:
    """Go and turbo would answer a repeat from their caches, and run no test."""
    flags = variables.get("GOFLAGS")
    if flags is None:  # The variable outranks what `go env -w` has saved.
        saved = read_foreign_text(config_folder().parent / "go/env")
        flags = "".join(re.findall(r"(?m)^GOFLAGS=(.*)", saved)[-1:])
    # A module may lie in any folder, and no other tool reads these.
    return variables | {"GOFLAGS": f"{flags} -count=1".strip(), "TURBO_FORCE": "true"}


def _holds_secret(name: str, value: str, masker: Masker) -> bool:
    if name in ENVIRONMENT_KEPT:
        return False
    return (
        is_secret_variable(name, value)
        or masker.mask_text(value) != value
        or bool(re.search(_SECRET_SETTING, value))
    )


def _read_variables() -> dict[str, str]:
    environ = read_users_environment()
    return {
        name: value
        for name, value in environ.items()
        if name not in _THE_SHELLS_OWN and not is_clients_variable(name, environ)
    }


def _load(root: Path, loop: Loop) -> tuple[dict[str, str] | None, list[str]]:
    # Without `environment`, the loop's state has come from elsewhere, and may be a stranger's.
    for folder in (project_state_folder(root), root / PRIVATE_FOLDER) if loop.environment else ():
        with suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads((folder / _FILE).read_bytes())
            if saved["loop_id"] == loop.loop_id:
                return dict(saved["variables"]), list(saved["secrets"])
    return None, []
