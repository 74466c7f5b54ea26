"""Runs the CLI or the hook in a real process that is forked with its modules already loaded.

Starting Python would be most of the suite's time. Every test that signals or kills a command
still starts the real executables.
"""

import multiprocessing
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from subprocess import CompletedProcess

_MODULES = {"wrought-tui": "wrought_tui.cli.main", "wrought-tui-hook": "wrought_tui.hook"}
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "tests.preloaded"])


def start_server():
    process = _CONTEXT.Process(target=int)
    process.start()
    process.join()


def run(argv, cwd, env, stdin=""):
    """`argv` begins with the name of one of our two executables."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "0").write_text(stdin)
        process = _CONTEXT.Process(target=_run, args=(argv, cwd, env, folder))
        process.start()
        process.join(120)
        process.kill()
        out, err = (Path(folder, name).read_text() for name in "12")
        return CompletedProcess(argv, process.exitcode, out, err)


def _run(argv, cwd, env, folder):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    for fd in (0, 1, 2):
        opened = os.open(f"{folder}/{fd}", os.O_WRONLY | os.O_CREAT if fd else os.O_RDONLY)
        os.dup2(opened, fd)
        os.close(opened)
    sys.argv = argv
    import_module(_MODULES[argv[0]]).main()
