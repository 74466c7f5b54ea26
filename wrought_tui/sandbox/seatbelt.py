"""macOS has no private mounts or loopback. A profile forbids instead, and its last rule wins."""

import json
from pathlib import Path

from wrought_tui.process.supervisor import Command
from wrought_tui.sandbox.policy import Policy, Rules
from wrought_tui.sandbox.ports import list_listening_ports
from wrought_tui.sandbox.protection import plan_protection

NAME = "sandbox-exec"
REMEDY = "It comes with macOS, but can't start inside another sandbox."
ERROR_PREFIX = "sandbox-exec: "

_PROGRAM = "/usr/bin/sandbox-exec"
_BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix* pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.logd"))
(allow file-read* (literal "/") (subpath "/dev"))
(allow file-write* file-ioctl (regex #"^/dev/(null|zero|ptmx|dtracehelper|fd/.*|ttys.*)$"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))"""
_NETWORK = """\
(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd"))\
"""
_RULES = {
    "hidden": "(deny file-read-data file-write* {0})",
    "read": "(allow file-read* file-read-data {0}) (deny file-write* {0})",
    "write": "(allow file-read* file-read-data file-write* network-bind network-outbound {0})",
}


def build_probe() -> list[str]:
    return [_PROGRAM, "-p", f"{_BASE}\n(allow file-read*)", "/bin/sh", "-c", ":"]


def wrap(command: Command, policy: Policy, rules: Rules) -> Command:
    profile = build_profile(policy, rules, list_listening_ports())
    return command._replace(argv=[_PROGRAM, "-p", profile, *command.argv])


def connect(command: Command, policy: Policy) -> Command:
    return command


def build_profile(policy: Policy, rules: Rules, listening: set[int]) -> str:
    lines = [_BASE]
    if policy.network:
        lines.append(_NETWORK)
    else:
        closed = sorted(listening.difference(policy.ports))
        lines += [f'(deny network-outbound (remote ip "localhost:{port}"))' for port in closed]
    for path, access in (rules | {policy.temp.resolve(): "write"}).items():
        lines.append(_RULES[access].format(f"(subpath {_quote(path)})"))
    mounts, links = plan_protection(policy)
    for path in (*mounts, *links):
        extent = "subpath" if mounts.get(path) == "read" else "literal"
        lines.append(f"(deny file-write* ({extent} {_quote(path)}))")
    return "\n".join(lines)


def _quote(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
