"""Runs a command of ours in a real process that is forked with its modules already loaded.

Starting Python would be most of the suite's time. Hooks, and every test that signals or kills a
command, still start the real executables.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

_COMMANDS = ("main", "start", "status", "controls", "redline", "prove", "setup", "run", "land")
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, *(f"wrought_tui.cli.{name}" for name in _COMMANDS)])


def start_server():
    process = _CONTEXT.Process(target=int)
    process.start()
    process.join()


def run_cli(arguments, cwd, env):
    """Returns the exit code, stdout and stderr."""
    with tempfile.TemporaryDirectory() as folder:
        process = _CONTEXT.Process(target=_run, args=(arguments, cwd, env, folder))
        process.start()
        process.join(120)
        process.kill()
        return process.exitcode, *(Path(folder, name).read_text() for name in "12")


def _run(arguments, cwd, env, folder):
    from wrought_tui.cli.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    for fd in (1, 2):
        os.dup2(os.open(f"{folder}/{fd}", os.O_WRONLY | os.O_CREAT), fd)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.argv = ["wrought-tui", *arguments]
    main()
