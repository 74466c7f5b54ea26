"""`land --pr` with the real `gh`, which reaches a mock of GitHub through a socket file."""

import json
import shutil
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from tests.runner.night import fix

pytestmark = pytest.mark.skipif(not shutil.which("gh"), reason="needs gh")
HOST = "github.localhost"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_known = self.headers["Authorization"] == "token made-up-key"
        data = self.server.answer(sent["query"], sent.get("variables")) if is_known else None
        text = json.dumps({"data": data} if data else {"message": "Bad credentials"}).encode()
        self.send_response(200 if data else 401)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)


class Hub(socketserver.UnixStreamServer):
    def __init__(self, night, path):
        super().__init__(path, Handler)
        self.night, self.opened = night, []
        config = night.write("../gh/config.yml", f'version: "1"\nhttp_unix_socket: {path}\n')
        self.env = {"GH_CONFIG_DIR": str(config.parent), "GH_HOST": HOST, "GH_TELEMETRY": "0"}
        self.env |= {"GH_NO_UPDATE_NOTIFIER": "1", "DO_NOT_TRACK": "1"}
        night.git("config", f"url.{night.outside}/hub/.insteadOf", f"http://{HOST}/")

    def answer(self, query, given):
        if "createPullRequest" in query:
            self.opened.append(given["input"])
            return {"createPullRequest": {"pullRequest": {"url": f"http://{HOST}/pull/1"}}}
        if "pullRequests" in query:
            return {"repository": {"pullRequests": {"nodes": []}}}
        owner = given["owner"]
        found = {"id": owner, "name": "shop", "owner": {"login": owner}}
        return {"repository": found | {"defaultBranchRef": {"name": "main"}}}

    def add_remote(self, name, owner):
        self.night.git("init", "-q", "--bare", f"../hub/{owner}/shop.git")
        self.night.git("remote", "add", name, f"http://{HOST}/{owner}/shop.git")
        self.night.git("push", "-q", name, "main")

    def land(self, code=0, token="made-up-key"):
        tokens = {"GH_TOKEN": token, "GH_ENTERPRISE_TOKEN": token}
        return self.night.cli("land", "--pr", env=self.env | tokens, code=code)

    def list_branches(self, owner):
        options = ("branch", "--format=%(refname:short)")
        return self.night.git("-C", f"../hub/{owner}/shop.git", *options).split()


@pytest.fixture
def hub(night):
    night.write(".github/PULL_REQUEST_TEMPLATE.md", "## Description\n\n## Checklist\n- [ ] Docs\n")
    night.add("vat", f"{fix('vat')}; echo 'COMMIT: Round up\n\nIt was low, and closes #99.'")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, Hub(night, f"{folder}/s") as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_fork_opens_its_pull_request_upstream(night, hub):
    hub.add_remote("origin", "me")
    hub.add_remote("upstream", "acme")
    night.run()
    assert "pull/1" in hub.land()
    [sent] = hub.opened
    keys = ("repositoryId", "headRefName", "baseRefName", "title")
    assert [sent[key] for key in keys] == ["acme", "me:wrought/vat", "main", "Round up"]
    assert sent["body"].startswith("## Description\n\nIt was low, and closes ticket `#99`.\n\n## C")
    assert (hub.list_branches("me"), hub.list_branches("acme")) == (
        ["main", "wrought/vat"],
        ["main"],
    )


def test_nothing_is_pushed_until_the_login_and_the_base_are_right(night, hub):
    hub.add_remote("origin", "acme")
    night.git("checkout", "-qb", "work")
    night.run()
    assert "gh auth login" in hub.land(code=1, token="")
    assert "Bad credentials" in hub.land(code=1, token="made-up-expired")
    assert "origin has no branch work" in hub.land(code=1)
    night.git("branch", "-qu", "origin/main")
    night.git("commit", "-qm", "Other work", "--allow-empty")
    night.git("push", "-q", "origin", "HEAD:other")
    assert "1 commit that origin lacks on main" in hub.land(code=1)
    assert (hub.list_branches("acme"), hub.opened) == (["main", "other"], [])
    night.git("reset", "-q", "HEAD~1")
    hub.land()
    assert [(s["headRefName"], s["baseRefName"]) for s in hub.opened] == [("wrought/vat", "main")]
