"""Keeps confined code from planting what a client would run, or a link for us to write through."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.sandbox import services
from wrought_tui.sandbox.policy import Policy, Rules, is_below
from wrought_tui.system.files import remove_tree


class Protection(NamedTuple):
    mounts: Rules
    """A folder above a protected path stays writable, but as a mount it can't be replaced."""
    links: dict[Path, str]
    """Nothing can be mounted on a link, so these are put back afterwards."""


def plan_protection(policy: Policy) -> Protection:
    found, paths = Protection({}, {}), list(policy.protected)
    for path in paths:
        place = policy.top
        for name in path.relative_to(policy.top).parts:
            place /= name
            if os.path.islink(place):
                found.links[place] = os.readlink(place)
                target = Path(os.path.realpath(path))
                if is_below(target, policy.top) and target not in paths:
                    paths.append(target)
                break
            if place == path or os.path.isfile(place):
                found.mounts[place] = "read"
                break
            if found.mounts.setdefault(place, "write") == "read":
                break
    return found._replace(mounts=dict(sorted(found.mounts.items())))


@contextmanager
def hold_places(policy: Policy) -> Iterator[None]:
    """Put an empty folder, which git doesn't see, where a protected path is missing."""
    mounts, links = plan_protection(policy)
    missing = [path for path in mounts if not os.path.lexists(path)]
    for path in missing:
        path.mkdir(exist_ok=True)
    try:
        yield
    finally:
        for path, target in links.items():
            if not (os.path.islink(path) and os.readlink(path) == target):
                remove_tree(path)
                path.symlink_to(target)
        if not (policy.keeps_services and services.find_keeper(policy.top)):
            for path in reversed(missing):
                with suppress(OSError):
                    path.rmdir()
