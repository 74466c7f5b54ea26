import errno
import re
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def list_listening_ports() -> set[int]:
    """Return the TCP ports that servers listen on, without connecting to any."""
    if sys.platform == "darwin":
        table = subprocess.check_output(["/usr/sbin/netstat", "-an", "-p", "tcp"], text=True)
        return set(map(int, re.findall(r"\.(\d+) +\S+ +LISTEN", table)))
    ports: set[int] = set()
    for name in ("tcp", "tcp6"):
        with suppress(OSError):
            found = re.findall(r":(\w{4}) \w+:0000 0A ", Path("/proc/net", name).read_text())
            ports.update(int(port, 16) for port in found)
    return ports


def is_taken(port: int) -> bool:
    """On Linux, tell whether a server may listen there. The whole list would take 10 ms."""
    for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            with socket.socket(family) as trial:
                trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                trial.bind((address, port))
        except OSError as error:
            if error.errno in (errno.EADDRINUSE, errno.EACCES):
                return True
    return False
