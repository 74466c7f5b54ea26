import socketserver
import threading

import pytest

from tests.runner.conftest import night as unconfined_night  # noqa: F401
from wrought_tui import sandbox


@pytest.fixture
def needs_sandbox():
    if fault := sandbox.find_fault():
        pytest.skip(fault)


@pytest.fixture
def night(needs_sandbox, unconfined_night):  # noqa: F811
    unconfined_night.confined = True
    return unconfined_night


class _Greeter(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.sendall(b"hello\n")


@pytest.fixture
def port():
    """A server of the test's own listens here."""
    with socketserver.TCPServer(("127.0.0.1", 0), _Greeter) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()
