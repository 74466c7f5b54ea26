"""Fetches the GitHub issues that tasks name, with the user's own `gh`."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from wrought_tui.errors import UserError
from wrought_tui.git.as_user import LOCATION_VARIABLES, User
from wrought_tui.git.remotes import find_repository, find_route, name_for_gh
from wrought_tui.loop.record import LazyRecord
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.masking import mask
from wrought_tui.task.spec import Issue, TaskSpec
from wrought_tui.task.state import TaskState
from wrought_tui.text import one_line, to_sentence

MAX_CHARACTERS = 20_000
_ADDRESS = (
    r"(?P<page>(?:(?P<scheme>https?)://)?(?P<host>\w[\w.-]*)(?::\d+)?/(?P<owner>[\w.-]+)"
    r"/(?P<name>[\w.-]+)/(?:issues|pull)/(?P<number>[1-9]\d{0,8}))(?:[/?#]\S*)?"
)
_SECONDS = 60
_NOT_LOGGED_IN = 4
# These would make gh colour its JSON.
_DROPPED = ("GH_FORCE_TTY", "CLICOLOR_FORCE", *LOCATION_VARIABLES)


class _Answer(LazyRecord):
    title: str
    body: str
    state: str
    url: str


def parse_issue(given: object) -> str:
    """Return a number or an address in its plain form, or "" if this is neither."""
    text = str(given).strip() if type(given) in (int, str) else ""
    if found := re.fullmatch(_ADDRESS, text, re.ASCII):
        return found["page"] if found["scheme"] else f"https://{found['page']}"
    return found[1] if (found := re.fullmatch(r"#?([1-9][0-9]{0,8})", text)) else ""


def name_task(issue: str) -> str:
    return f"issue-{issue.rpartition('/')[2]}"


class Tracker:
    """A bare number is an issue of the repository that `land --pr` opens its pull requests in."""

    def __init__(self, project: Path, *, is_dry_run: bool) -> None:
        self._project, self._is_dry_run = project, is_dry_run

    def add_text(self, spec: TaskSpec) -> TaskSpec:
        """A task keeps the text that its agent began with, whatever becomes of the issue."""
        if not spec.issue:
            return spec
        files, given = TaskFiles.named(self._project, spec.name), spec.issue.given
        task = files.read() if files.path.exists() else None
        known = task.spec.issue if task else None
        if not (task and known and self._find_reference(given) == known.reference):
            return spec.replace(issue=self._fetch(given))
        if task.state is TaskState.DISCARDED:  # If it has been edited, it is a new task.
            with suppress(UserError):
                known = self._fetch(given)
        elif not (task.launched or task.finished):
            seen, known = known.quote, self._fetch(given)
            if known.quote != seen and task.launch.dry_run and not self._is_dry_run:
                raise UserError(
                    f"Issue {known.reference} has been edited since the dry run showed it. Read "
                    "it again with --dry-run."
                )
        return spec.replace(issue=known)

    @cached_property
    def _repository(self) -> str:
        """As HOST/OWNER/NAME, or "" if no remote says."""
        route = find_route(self._project)
        found = route and find_repository(self._project, route.base_remote)
        return name_for_gh(User(), self._project, found) if found else ""

    def _find_reference(self, given: str) -> str:
        if not (found := re.fullmatch(_ADDRESS, given)):
            return f"#{given}"
        host, repository = found["host"].lower(), f"{found['owner']}/{found['name']}"
        own_host, _, own = self._repository.lower().partition("/")
        # gh would send a token for GitHub Enterprise to any host.
        if host not in ("github.com", own_host, os.environ.get("GH_HOST")):
            raise UserError(f"{given} is not on this project's GitHub. Check the address.")
        return f"{'' if repository.lower() == own else repository}#{found['number']}"

    def _fetch(self, given: str) -> Issue:
        from wrought_tui.evidence.visible_text import drop_invisible, render_visible_text

        reference = self._find_reference(given)
        options = [f"--repo={self._repository}"] * bool(given.isdecimal() and self._repository)
        found = _view_issue(self._project, reference, given, *options)
        if re.search(r"/pull/\d+$", found.url):
            raise UserError(f"{reference} is a pull request, not an issue. Check the number.")
        if found.state.upper() != "OPEN":
            raise UserError(f"Issue {reference} is closed. Reopen it, or leave it out.")
        way_out = "Edit it, or give its task a `prompt` in place of `issue`."
        if not (body := render_visible_text(found.body)):
            raise UserError(f"Issue {reference} has no text below its title. {way_out}")
        if len(body) > MAX_CHARACTERS:
            raise UserError(f"Issue {reference} is over {MAX_CHARACTERS:,} characters. {way_out}")
        title = one_line(drop_invisible(found.title), 256)
        return Issue(given=given, reference=reference, title=mask(title), body=mask(body))


def _view_issue(project: Path, reference: str, *arguments: str) -> _Answer:
    if not shutil.which("gh"):
        raise UserError("An issue is read with `gh`, GitHub's command line. Install it.")
    try:
        done = subprocess.run(
            ["gh", "issue", "view", *arguments, "--json", ",".join(_Answer.model_fields)],
            cwd=project,
            env={name: value for name, value in os.environ.items() if name not in _DROPPED},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"gh gave no answer in {_SECONDS} s. Check your network.") from None
    if done.returncode == _NOT_LOGGED_IN:
        raise UserError("gh is not logged in, so it can't read issues. Run `gh auth login`.")
    if done.returncode:
        said = to_sentence(one_line(mask(done.stderr), 400))
        raise UserError(
            f"gh can't read issue {reference}. {said} Check the number, and `gh auth status`."
        )
    try:
        return _Answer.model_validate_json(done.stdout)
    except ValidationError:
        raise UserError(f"gh's answer for {reference} is no issue. Check your `gh`.") from None
