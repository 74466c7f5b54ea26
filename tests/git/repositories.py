"""Real git repositories for tests."""

import subprocess

IDENTITY = ("-c", "user.name=Dev", "-c", "user.email=dev@example.com")


def git(folder, *arguments, check=True):
    command = ("git", *IDENTITY, *map(str, arguments))
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=check)
    return finished.stdout.strip()


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files, message="Change files"):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def repository(folder, files=None):
    """Without files it has no commit and no index."""
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch=main")
    if files:
        commit(folder, files)
    return folder


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and ".git" not in path.relative_to(folder).parts
    }
