"""Reaches into a running bubblewrap sandbox."""

import ctypes
import fcntl
import os

_NS_GET_USERNS = 0xB701


def open_process_namespaces(pid: int) -> dict[str, int]:
    """Return bwrap's options for starting a command among this sandbox's processes."""
    processes, inner = _open(pid, "pid"), _open(pid, "user")
    owner = fcntl.ioctl(processes, _NS_GET_USERNS)
    options = {"--pidns": processes}
    if not os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user")):
        options["--userns"] = owner
    # For a user other than root, bwrap nests a second user namespace in the first.
    return options if os.path.sameopenfile(owner, inner) else options | {"--userns2": inner}


def enter_network(pid: int) -> None:
    """Move this process, which must have one thread, to the sandbox's loopback."""
    network, libc = _open(pid, "net"), ctypes.CDLL(None, use_errno=True)
    libc.setns(fcntl.ioctl(network, _NS_GET_USERNS), 0)  # It fails if we are in it already.
    if libc.setns(network, 0):
        raise OSError(ctypes.get_errno(), "setns failed")


def _open(pid: int, kind: str) -> int:
    return os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY)
