"""Finds what the programs on PATH need to read, and the credentials that lie among it."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.sandbox.policy import SYSTEM, is_below
from wrought_tui.system.files import read_foreign_text

_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
_SIGNS = ("pyvenv.cfg", "conda-meta", "shims", "Cellar", "pkg/tool", "tools/image", "libexec")
_CREDENTIALS = (
    *("credentials", "credentials.toml", "auth.json", ".env", ".netrc"),
    *(".npmrc", "etc/npmrc", ".condarc", "pip.conf"),
)
_VARIABLES = (
    *("RUSTUP_HOME", "JAVA_HOME", "GOROOT", "UV_PYTHON_INSTALL_DIR"),
    *("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"),
)
# Under HOME. No folder on PATH leads to these.
_COMPANIONS = (".rustup", ".tool-versions", ".local/lib/python3*", ".local/share/uv/python/*-*")
_DOWNLOADS = (".cargo/registry", ".cargo/git", "go/pkg/mod", ".m2/repository")
_SETTINGS = (
    *(".npmrc", ".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml"),
    *(".cargo/config.toml", ".config/go/env", ".config/mise/config.toml"),
)
_MAY_BE_SECRET = r"(?i)auth|token|pass|secret|key|credential|\[env|://[^/\s]*@"
_MOST_LINKS = 8


def find_toolchains(path: str, top: Path, checkout: Path) -> list[Path]:
    """`top` is the folder that confined code writes, so its links prove nothing."""
    home = Path.home()
    found = [Path(value) for name in _VARIABLES if os.path.isabs(value := os.getenv(name, ""))]
    for pattern in _COMPANIONS:
        found += (home / name for name in glob.glob(pattern, root_dir=home))
    found += filter(_holds_no_secret, (home / name for name in _SETTINGS))
    folders = [Path(os.path.normpath(f)) for f in path.split(os.pathsep) if os.path.isabs(f)]
    for folder in dict.fromkeys((*folders, top / ".venv/bin", top / "venv/bin")):
        if folder == top or is_below(folder, top):
            prefixes = (link.parent.parent for link in _follow(folder / "python"))
            found += (p for p in prefixes if glob.glob("lib/python3*/os.py", root_dir=p))
        elif str(folder) not in ("/bin", "/sbin", "/usr/bin", "/usr/sbin"):  # Long, and no need.
            with suppress(OSError):
                found += _find_for_folder(folder)
    return [path for path in dict.fromkeys(found) if not is_too_wide(path, checkout)]


def find_downloads() -> list[Path]:
    """Return the user's own stores of packages, for commands that have no `setup` to fetch any."""
    return [Path.home() / name for name in _DOWNLOADS]


def find_credentials(toolchains: list[Path]) -> list[Path]:
    paths = (f"{toolchain}/{name}" for toolchain in toolchains for name in _CREDENTIALS)
    found = [Path(path) for path in paths if os.path.isfile(path) and not os.path.islink(path)]
    # Homebrew and Flutter ask git about their own clones, whose address seldom holds a token.
    configs = (toolchain / ".git/config" for toolchain in toolchains)
    return found + [path for path in configs if os.path.isfile(path) and not _holds_no_secret(path)]


def is_too_wide(path: Path, checkout: Path) -> bool:
    home, real = Path.home().resolve(), Path(os.path.realpath(path))
    kept = (".config", ".cache", ".ssh", ".local/share", ".local/state")
    places = (*(f"{home}/{name}/" for name in kept), f"{checkout}/", "/tmp/", "/run/", "/var/")
    return any(place.startswith(f"{real}/".replace("//", "/")) for place in places)


def _find_for_folder(folder: Path) -> Iterator[Path]:
    entries = list(os.scandir(folder))
    if any(entry.is_file() and os.access(entry, os.X_OK) for entry in entries):
        yield folder
        yield from filter(None, map(_find_prefix, {folder, folder.resolve()}))
    for entry in entries:
        # A link to a neighbour, or within the prefix, leads to nothing new.
        if entry.is_symlink() and "/" in os.readlink(entry) and os.access(entry, os.X_OK):
            for target in _follow(Path(entry)):
                if not any(is_below(target, top) for top in SYSTEM) and target.is_file():
                    yield _find_prefix(target.parent) or target


def _follow(link: Path) -> Iterator[Path]:
    for _ in range(_MOST_LINKS):
        if not os.path.islink(link):
            return
        yield (link := Path(os.path.normpath(link.parent / os.readlink(link))))


def _find_prefix(folder: Path) -> Path | None:
    """Return the toolchain that a folder of programs belongs to. A project with `bin` is none."""
    if "node_modules" in folder.parts:
        return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    if folder.name not in _PROGRAM_FOLDERS:
        return None
    prefix = folder.parent
    is_plain = os.path.isdir(f"{prefix}/lib") and not os.path.lexists(f"{prefix}/.git")
    is_toolchain = is_plain or any(os.path.exists(f"{prefix}/{sign}") for sign in _SIGNS)
    return prefix if is_toolchain and prefix not in (Path.home(), Path.home() / ".local") else None


def _holds_no_secret(path: Path) -> bool:
    with suppress(UserError):
        return os.path.isfile(path) and not re.search(_MAY_BE_SECRET, read_foreign_text(path))
    return False
