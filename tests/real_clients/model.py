"""A scripted model on loopback, which speaks to all three clients."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.real_clients import wire


@dataclass
class Turn:
    """One reply. A plain string in a script is a turn with only text."""

    text: str = ""
    shell: str = ""
    """A command for the client's shell tool."""
    tool: str = ""
    input: dict = field(default_factory=dict)
    stop_reason: str = ""
    output_tokens: int = wire.USAGE["output_tokens"]
    """Only Claude Code is told of another number."""
    status: int = 200
    resets_at: int = 0
    """The reply is a usage limit, which ends at this time."""
    raw: tuple[int, object] | None = None
    """The status and the body to send as they are."""
    first: Callable[[], object] | None = None
    """Runs while the client waits for this reply, which is when an operator can get in."""


class Model(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns = []
        self.requests = []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def will(self, *turns):
        self.turns += [Turn(turn) if isinstance(turn, str) else turn for turn in turns]

    def answer(self, request):
        # Requests that offer no tools are the client's chores, such as naming the session.
        if not request.get("tools"):
            return Turn("Done."), 0
        with self._lock:
            self.requests.append(request)
            return (self.turns.pop(0) if self.turns else Turn("Done.")), len(self.requests)

    def heard(self, request=-1):
        """The conversation so far, as the model got it with that request."""
        body = self.requests[request] if self.requests else {}
        messages = body.get("messages") or body.get("input") or body.get("contents")
        return json.dumps(messages, ensure_ascii=False)

    def handle_error(self, request, client_address):
        """A client that is interrupted hangs up mid-reply."""


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send(404, {})

    def do_CONNECT(self):
        """We are also the clients' proxy, so nothing that they send leaves the machine."""
        self.send(403, {})

    def do_POST(self):
        if not self.path.startswith("/"):
            return self.send(403, {})
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if "count_tokens" in self.path or "countTokens" in self.path:
            return self.send(200, {"input_tokens": 100, "totalTokens": 100})
        turn, number = self.server.answer(request)
        if turn.first:
            turn.first()
        if turn.raw:
            return self.send(*turn.raw)
        if turn.resets_at:
            return self.send(429, *wire.usage_limit(self.path, turn.resets_at))
        if turn.status != 200:
            error = {"type": "api_error", "message": "scripted error"}
            return self.send(turn.status, {"type": "error", "error": error})
        if "/responses" in self.path:
            return self.send(200, wire.openai_events(turn, number))
        if "enerateContent" in self.path:
            message = wire.gemini_message(turn)
            return self.send(200, [message] if ":stream" in self.path else message)
        message = wire.anthropic_message(turn, number, request.get("model"))
        return self.send(200, wire.anthropic_events(message) if request.get("stream") else message)

    def send(self, status, reply, headers=None):
        """A list is a stream of events."""
        streamed = isinstance(reply, list)
        data = ("".join(map(wire.event_lines, reply)) if streamed else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
