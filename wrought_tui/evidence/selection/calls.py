"""Finds the runners in a shell command, and edits their arguments in place."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wrought_tui.evidence.selection.runners import (
    CARGO,
    NEXTEST,
    NODE,
    NPM,
    PYTEST,
    RUNNERS,
    UNITTEST,
    Runner,
)
from wrought_tui.loop.chains import split_chain

_WORD = r"""(?:\\[^\n]|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\$\([^()]*\)|[^\s\\'"`|<>&()])+"""
_GAP = r"(?:\s|\\\n)*"
_END = r"#|\d*[<>]|&>|\||$"
_LAUNCHER = (
    r"\w+=.*|env|time|timeout|nice|exec|xvfb-run|cross-env|uvx?|poetry|pdm|pipenv|hatch|pixi|rye"
    r"|npx|npm|pnpm|yarn|bunx|node|c8|nyc"
)
_LAUNCHER_VALUED = ("--with", "--group", "--extra", "--package", "--from", "-p", "-e", "--filter")


class Word(NamedTuple):
    text: str
    """Without its quotes."""
    start: int
    """Where the space before it starts."""
    end: int


class Argument(NamedTuple):
    option: str
    """Empty for a word that stands alone."""
    value: str
    start: int
    end: int


class Call(NamedTuple):
    """One step of a chain that starts a known runner."""

    runner: Runner
    step: str
    position: int
    """The step's index in the chain."""
    folder: str
    """Where it runs, from the project's root."""
    head: list[Word]
    arguments: list[Argument]

    @property
    def targets(self) -> list[Argument]:
        return self.find("")

    def find(self, *options: str) -> list[Argument]:
        return [argument for argument in self.arguments if argument.option in options]

    def edit(
        self, drop: Iterable[Argument], first: Sequence[str] = (), last: Sequence[str] = ()
    ) -> str:
        """Return the step without `drop`, and with new words around the other arguments."""
        gone = {*drop, *self.find(*self.runner.stops.split())}
        kept = [argument for argument in self.arguments if argument not in gone]
        if kept and kept[-1].option == "--" and not last:
            kept.pop()
        head, words = self.step[: self.head[-1].end], [word.text for word in self.head]
        if self.runner is NPM and words[-1] == "--" and not (first or kept or last):
            head = self.step[: self.head[-1].start]
        elif self.runner is NPM and "npm" in words and "--" not in words and (first or last):
            # The options before `--` are npm's own.
            first, last = [], [*([] if self.find("--") else ["--"]), *first, *last]
        middle = "".join(self._copy(argument) for argument in kept)
        tail = self.step[(self.arguments[-1].end if self.arguments else self.head[-1].end) :]
        return head + _quote(first) + middle + _quote(last) + tail

    def _copy(self, argument: Argument) -> str:
        text = self.step[argument.start : argument.end]
        is_bundle = self.runner is PYTEST and re.fullmatch(r"-[xqvsl]{2,}(?:r\w+)?", text.strip())
        return text.replace("x", "", 1) if is_bundle and "x" in text.partition("r")[0] else text


def find_calls(command: str) -> list[Call]:
    calls, folder = [], "."
    for position, step in enumerate(split_chain(command) or []):
        words = _split_words(step)
        if len(words) == 2 and words[0].text in ("cd", "pushd"):
            folder = posixpath.normpath(posixpath.join(folder, words[1].text))
        elif found := _find_runner([word.text for word in words]):
            runner, length = found
            arguments = list(_read_arguments(runner, words[length:]))
            targets = "".join(step[a.start : a.end] for a in arguments if not a.option)
            # The shell may put anything in place of these.
            if not re.search("[$`]", re.sub(r"""("[^"]*")|'[^']*'""", r"\1", targets)):
                calls.append(Call(runner, step, position, folder, words[:length], arguments))
    return calls


def _quote(words: Sequence[str]) -> str:
    return "".join(f" {shlex.quote(word)}" for word in words)


def _split_words(step: str) -> list[Word]:
    """Return the words before any pipe, redirection or comment. Odd syntax gives none."""
    words: list[Word] = []
    start = 0
    while found := re.compile(f"{_GAP}+(?:({_END})|({_WORD}))", re.S).match(step, start):
        if found[2] is None:
            return words
        try:
            words.append(Word(" ".join(shlex.split(found[2])), start, found.end()))
        except ValueError:
            break
        start = found.end()
    return []


def _find_runner(words: list[str]) -> tuple[Runner, int] | None:
    """Return the runner, and how many words it takes to start it."""
    words = [word.replace(" ", "_") or "_" for word in words]
    for index, word in enumerate(words):
        program = word if "=" in word else posixpath.basename(word)
        if index and words[index - 1] in _LAUNCHER_VALUED:
            continue
        rest = " ".join([program, *words[index + 1 :]])
        for runner in RUNNERS:
            if call := re.match(rf"(?:{runner.call})(?= |$)", rest):
                return runner, index + len(call[0].split(" "))
        # `docker run` or `echo` may be followed by a runner's name too.
        is_first = all("=" in earlier for earlier in words[:index])
        if is_first and not re.fullmatch(_LAUNCHER, program):
            break
    return None


def _read_arguments(runner: Runner, words: list[Word]) -> Iterator[Argument]:
    valued = f"{runner.filters} {runner.valued}".split()
    known = [*valued, *runner.flags.split(), *runner.stops.split(), "--"]
    while words:
        word, *words = words
        if not word.text.startswith("-"):
            yield Argument("", word.text, word.start, word.end)
            continue
        option, joined, value = word.text.partition("=")
        if runner in (PYTEST, UNITTEST) and (bundle := re.match(r"-[xqvl]*k(.*)", word.text)):
            option, joined, value = "-k", bundle[1], bundle[1].removeprefix("=")
        free = next((i for i, w in enumerate(words) if w.text.startswith("-")), len(words))
        count = 0
        if option in runner.lists.split():
            count = len(words) if option == "-args" else free
        elif joined or not free:
            pass
        elif option == "--bail":
            count = words[0].text.isdigit()
        elif option in valued:
            count = 1
        elif option.startswith("--") and option not in known:
            # A plugin's option may take a value.
            is_closed = runner in (CARGO, NEXTEST) or (runner is NODE and len(words) == 1)
            count = not is_closed and not re.fullmatch(runner.file, words[0].text)
        taken, words = words[:count], words[count:]
        value = taken[0].text if taken else value
        yield Argument(option, value, word.start, (taken or [word])[-1].end)
