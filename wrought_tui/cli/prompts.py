"""`start` asks these questions. It never makes an answer up."""

import os
from pathlib import Path

import click

from wrought_tui.cli.options import say
from wrought_tui.engine import start
from wrought_tui.engine.grading.regression import derive_regression
from wrought_tui.errors import UserError
from wrought_tui.interop.documents import newest_document
from wrought_tui.interop.dot_wrought import read_dot_wrought
from wrought_tui.loop.presets import PRESETS, Preset
from wrought_tui.loop.state import Loop
from wrought_tui.system.masking import mask
from wrought_tui.text import one_line, strip_controls

_EXAMPLES = {"pytest": "pytest {}", "jest": "npx jest {}", "vitest": "npx vitest run {}"}


class Interview:
    """An interview asks at a terminal. Elsewhere it lists each question with its flag."""

    def __init__(self, project: Path, *, yes: bool, can_ask: bool) -> None:
        self._project = project
        self._yes = yes
        self._can_ask = can_ask
        self._open: list[str] = []
        last = start.read_last_loop(project)
        self._previous = last if last and not last.untrusted else Loop()

    def finish(self) -> None:
        if self._open:
            say("\n".join(self._open), err=True)
            raise UserError("No loop was started. Run `start` again with the answers.")

    def ask_subject(self, preset: Preset, given: str) -> str:
        if preset.documents:
            return self._find_in_project(given) if given else self._offer_newest(preset)
        if given.strip() or not preset.subject:
            return given.strip()
        return self._ask(f"What is the {preset.subject}?", "SUBJECT")

    def ask_verifier(self) -> str:
        settings = read_dot_wrought(self._project)
        shape = _EXAMPLES.get(settings.verifier_type, "make test")
        return self._offer(
            "verifier", self._previous.verifier_command, "--verifier CMD"
        ) or self._ask(
            f"Which command verifies the work (such as `{shape.format(settings.test_path)}`)?",
            "--verifier CMD",
        )

    def ask_regression(self, verifier: str) -> str | None:
        """None leaves it to the default."""
        flag = '--regression CMD, or --regression "" for none'
        if previous := self._offer("regression check", self._previous.given_regression, flag):
            return previous
        if self._yes or derive_regression(self._project, verifier):
            return None
        return self._ask("Which command checks for regressions, if any?", flag, optional=True)

    def _find_in_project(self, given: str) -> str:
        places = [(base / given).resolve() for base in (Path.cwd(), self._project)]
        files = [path for path in places if os.path.isfile(path)]
        if not files:
            raise UserError(f"{given}: no such file in {self._project}. Check the path.")
        for path in files:
            if path.is_relative_to(self._project):
                return str(path.relative_to(self._project))
        raise UserError(f"{given} is outside {self._project}. Copy it into the project.")

    def _offer_newest(self, preset: Preset) -> str:
        newest = newest_document(self._project, preset.documents)
        if newest is None:
            others = [name for name, other in PRESETS.items() if not other.documents]
            raise UserError(
                f"There is no {preset.subject} in {preset.documents}/. Name one, or use a preset "
                f"that needs none: {', '.join(others)}."
            )
        path = os.path.relpath(self._project / newest, self._project)
        if self._confirm(f"Use the newest {preset.subject}, {path}?", "its path as SUBJECT"):
            return self._find_in_project(str(self._project / path))
        return self._find_in_project(self._ask(f"Which {preset.subject}?", "SUBJECT"))

    def _offer(self, what: str, previous: str, flag: str) -> str:
        question = f"Use the previous {what}, `{one_line(mask(previous), 1000)}`?"
        return previous if previous and self._confirm(question, flag) else ""

    def _confirm(self, question: str, flag: str) -> bool:
        if self._yes:
            return True
        if self._can_ask:
            return click.confirm(strip_controls(question), default=True, err=True)
        self._open.append(f"{question} Accept with --yes, or answer with {flag}.")
        return True

    def _ask(self, question: str, flag: str, *, optional: bool = False) -> str:
        if not self._can_ask:
            self._open.append(f"{question} Answer with {flag}.")
            return ""
        while True:
            answer: str = click.prompt(
                strip_controls(question),
                default="",
                show_default=False,
                prompt_suffix=" ",
                err=True,
            )
            if answer.strip() or optional:
                return answer.strip()
