"""A test file that can't be imported leaves a run's failures unnamed, or ends the run."""

import re

from wrought_tui.evidence.selection.calls import Call
from wrought_tui.evidence.selection.runners import JEST, NPM, PYTEST, VITEST

_UNLOADED = {
    PYTEST.name: r"(?m)^_+ ERROR collecting (\S.*?) _+$",
    JEST.name: r"(?m)^ ?FAIL .*?(\S+\.[cm]?[jt]sx?)(?: \(.*\))?\s+● Test suite failed to run",
    VITEST.name: r"(?m)^ FAIL .* \[ (\S.*?) \]$",
}


def skip_unloaded_files(call: Call, runner: str, output: str) -> str:
    """Return the step without those files, or "" if the output names none."""
    kinds = (JEST.name, VITEST.name) if call.runner is NPM else (call.runner.name,)
    kind = next((kind for kind in kinds if kind in _UNLOADED and kind in runner.split("+")), "")
    files = list(dict.fromkeys(re.findall(_UNLOADED[kind], output))) if kind else []
    if kind == PYTEST.name:
        words = [f"--ignore={file}" for file in files]
        # The project's own settings may hold `-x`.
        words += ["--maxfail=0"] if re.search(r"(?m)^!+ stopping after ", output) else []
    elif kind == VITEST.name:
        words = [f"--exclude={file}" for file in files]
    else:
        # Jest's option for this would replace the project's own list.
        names = "|".join(re.escape(file.removeprefix("./")) for file in files)
        words = [f"^(?!.*/({names})$)"] if files and not call.targets else []
    return call.edit([], words) if words else ""
