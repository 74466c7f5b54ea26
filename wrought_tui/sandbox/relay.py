"""Carries connections from a sandbox's loopback to servers outside, in the supervisor's threads."""

import json
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from threading import Thread

from wrought_tui.sandbox.namespaces import enter_network

_CHUNK = 1 << 16


def start_relay(ports: Sequence[int]) -> dict[str, int]:
    """Return bwrap's options, which hold the command back until the ports are open."""
    info, info_writer = os.pipe()
    block, block_writer = os.pipe()
    _start(_open_ports, ports, info, block_writer)
    return {"--info-fd": info_writer, "--block-fd": block}


def _start(work: Callable[..., None], *arguments: object) -> Thread:
    thread = Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _open_ports(ports: Sequence[int], info: int, block: int) -> None:
    try:
        text = b""
        while b"}" not in text:
            text += os.read(info, _CHUNK)
        for listener in _listen_inside(json.loads(text)["child-pid"], ports):
            _start(_accept, listener)
    finally:
        os.write(block, b"\n")


def _listen_inside(pid: int, ports: Sequence[int]) -> list[socket.socket]:
    """A socket stays in the network where it was made, so a child goes in and makes them."""
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        try:
            enter_network(pid)
            both = socket.has_dualstack_ipv6()
            family = socket.AF_INET6 if both else socket.AF_INET
            for port in ports:
                with socket.create_server(("", port), family=family, dualstack_ipv6=both) as made:
                    socket.send_fds(theirs, [b"."], [made.fileno()])
        finally:
            os._exit(0)
    theirs.close()
    listeners = []
    while fds := socket.recv_fds(ours, 1, 1)[1]:
        listeners.append(socket.socket(fileno=fds[0]))
    return listeners


def _accept(listener: socket.socket) -> None:
    while True:
        _start(_carry, listener.accept()[0], listener.getsockname()[1])


def _carry(inside: socket.socket, port: int) -> None:
    with inside, suppress(OSError), socket.create_connection(("localhost", port)) as outside:
        answers = _start(_copy, outside, inside)
        _copy(inside, outside)
        answers.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while chunk := source.recv(_CHUNK):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
