import glob
import os
from contextlib import suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.evidence.output.junit import read_junit
from wrought_tui.loop.results import TestReport
from wrought_tui.system.faults import describe_error
from wrought_tui.system.files import open_without_waiting
from wrought_tui.system.masking import mask_output
from wrought_tui.text import one_line

MAX_JUNIT_BYTES = 100_000_000


class JunitFiles:
    """Made before the run, so that it can tell the run's files from stale ones."""

    def __init__(self, root: Path, pattern: str) -> None:
        self._root = root
        self._pattern = pattern
        self._before = self._list_files()

    def read_results(self, report: TestReport, exit_code: int, *, required: bool) -> TestReport:
        """Put exact results into what the output said, or say why there are none."""
        files = self._list_files()
        fresh = sorted(name for name in files if files[name] != self._before.get(name))
        if not fresh:
            stale = ": those there are stale" if files else ""
            fault = f"it wrote no JUnit file that matches {self._pattern}{stale}"
            return report.replace(junit_fault=fault) if required else report
        try:
            return read_junit(map(self._read, fresh), report, exit_code, mask_output)
        except (UserError, OSError) as error:
            return report.replace(junit_fault=one_line(describe_error(error), 300))

    def _list_files(self) -> dict[str, tuple[int, int]]:
        found = {}
        for name in glob.glob(self._pattern, root_dir=self._root, recursive=True):
            with suppress(OSError):
                if os.path.isfile(self._root / name):
                    status = os.stat(self._root / name)
                    found[name] = (status.st_ino, status.st_ctime_ns)
        return found

    def _read(self, name: str) -> tuple[str, bytes]:
        with open_without_waiting(self._root / name) as file:
            data = file.read(MAX_JUNIT_BYTES + 1)
        if len(data) > MAX_JUNIT_BYTES:
            raise UserError(f"the JUnit file {name} is over 100 MB")
        return name, data
