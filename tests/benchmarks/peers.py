"""The programs that we are measured beside, installed from PyPI when first needed."""

import os
import shutil
import subprocess
import sys
import venv
from functools import cached_property
from pathlib import Path


class Peers:
    def __init__(self, folder, more_jq):
        self._folder = folder
        self._more_jq = more_jq
        self._installers_environment = dict(os.environ)

    def _install(self, name, version):
        home = self._folder / name
        venv.create(home, with_pip=True)
        pip = [home / "bin/python", "-m", "pip", "install", "--quiet", f"{name}=={version}"]
        subprocess.run(pip, env=self._installers_environment, capture_output=True, check=True)
        return home

    @cached_property
    def wroughts_hook(self):
        return next(self._install("wrought", "1.5.1").rglob("stop-hook.sh"))

    @cached_property
    def toolong(self):
        return self._install("toolong", "1.5.0") / "bin/tl"

    @cached_property
    def jqs(self):
        """Each jq's version, and a PATH that finds it first. wrought's speed depends on it."""
        found = [Path(jq).absolute() for jq in (shutil.which("jq"), *self._more_jq) if jq]
        if not found:
            sys.exit("wrought's hook needs jq. Install it.")
        return {
            subprocess.check_output([jq, "--version"], text=True).strip(): (
                f"{jq.parent}{os.pathsep}{os.environ['PATH']}"
            )
            for jq in found
        }
