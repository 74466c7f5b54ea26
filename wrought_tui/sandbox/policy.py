"""What a confined command may reach, on any system."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

Access = Literal["hidden", "read", "write"]
Rules = dict[Path, Access]
"""Outermost first. The nearest rule above a path holds for it, and with none it is hidden."""

# Not /var or /run, where servers keep their sockets.
SYSTEM = tuple(
    map(
        Path,
        (
            *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys"),
            *("/nix/store", "/gnu/store", "/snap", "/var/cache/fontconfig"),
            *("/System", "/Library", "/Applications", "/private/etc"),
            *("/private/var/db", "/private/var/select"),
        ),
    )
)


class Policy(NamedTuple):
    top: Path
    """The folder that the command works in."""
    private: Path
    """Holds its home and its temporary folder."""
    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    """Unreadable even inside a readable folder."""
    protected: tuple[Path, ...] = ()
    """These paths in `top` can't be changed, nor made."""
    ports: tuple[int, ...] = ()
    """Servers outside can be reached on these ports of the loopback."""
    network: bool = False
    keeps_services: bool = False
    """What the command starts outlives it."""

    @property
    def home(self) -> Path:
        return self.private / "home"

    @property
    def temp(self) -> Path:
        return self.private / "tmp"


def list_rules(policy: Policy) -> Rules:
    writable = (policy.top, policy.home, *policy.write)
    asked: tuple[tuple[Access, tuple[Path, ...]], ...] = (
        ("hidden", policy.hidden),
        ("read", (*SYSTEM, Path("/etc/resolv.conf"), *policy.read)),
        ("write", writable),
    )
    wanted: Rules = {}
    for access, paths in asked:
        for path in dict.fromkeys(paths):
            # Confined code could have put a link there, to whatever it wants to see.
            is_its_own = access != "hidden" and any(is_below(path, top) for top in writable)
            if not is_its_own and os.path.exists(path):
                wanted[path] = wanted[Path(os.path.realpath(path))] = access
    rules: Rules = {}
    for path in sorted(wanted, key=str):
        if wanted[path] != find_access(rules, path):
            rules[path] = wanted[path]
    return rules


def find_access(rules: Rules, path: Path) -> Access:
    above = (rules[top] for top in reversed(rules) if top == path or is_below(path, top))
    return next(above, "hidden")


def is_below(path: Path, folder: Path) -> bool:
    # `is_relative_to` would be most of what confinement costs.
    return str(path).startswith(f"{folder}/" if folder.name else "/") and path != folder
