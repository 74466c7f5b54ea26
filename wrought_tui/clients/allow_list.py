"""The command prefixes that let an agent run its verifier, and little else."""

import re
import shlex
from collections.abc import Callable, Iterable

_RUNNERS = ("pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "nextest", "tox")
_WITH_TEST_COMMAND = ("go", "cargo", "npm", "pnpm", "yarn", "bun", "deno", "dotnet", "mix", "mvn")
_TEST_SCRIPTS = ("npm run test", "pnpm run test", "yarn run test")
_WORD = r"""(?:"[^"]*"|'[^']*'|\d*[<>]&\d+|[^\s;&|"'])+|[;&|\n]+"""
_HARMLESS_REDIRECTION = r"(?<= )(?:2>&1|2?> ?/dev/null)(?![^ ;&|])"
_SEPARATORS = ("&&", "||", ";", "|")


def list_prefixes(commands: Iterable[str]) -> list[str]:
    """A known runner may be given any arguments. Any other command must be given whole."""
    parts: list[list[str]] = [[]]
    for word in re.findall(_WORD, "\n".join(commands)):
        if word[0] in ";&|\n":
            parts.append([])
        else:
            parts[-1].append(word)
    return list(dict.fromkeys(filter(None, (" ".join(_cut_to_prefix(words)) for words in parts))))


def is_test_command(asked: str, commands: Iterable[str], may_enter: Callable[[str], bool]) -> bool:
    """Match a command ourselves. It is one of `commands`, or each of its parts is from one."""
    known = [command.strip() for command in commands if command.strip()]
    if asked.strip() in known:
        return True
    allowed = [part for command in known for part in _split_simple(command)]
    # With one more word, a prefix is cut short only if it ends in a runner.
    runners = [cut for part in allowed if (cut := _cut_to_prefix([*part, ""]))[-1:] != [""]]
    parts = _split_simple(asked)
    match parts:
        case [["cd", folder], _, *_] if may_enter(folder) and not re.search(r"^-|[*?[{]", folder):
            parts = parts[1:]
    return bool(parts) and all(
        part in allowed or any(part[: len(runner)] == runner for runner in runners)
        for part in parts
    )


def _split_simple(command: str) -> list[list[str]]:
    """Return the words of each part, or no part if the shell would do more than run them."""
    if re.search(r"[$`\\\x00-\x1f]", command := command.strip()):
        return []
    lexer = shlex.shlex(
        re.sub(_HARMLESS_REDIRECTION, "", command), posix=True, punctuation_chars=True
    )
    lexer.whitespace_split, lexer.commenters = True, ""
    parts: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word in _SEPARATORS:
                parts.append([])
            elif re.fullmatch(r"[();<>|&]+", word):
                return []
            else:
                parts[-1].append(word)
    except ValueError:
        return []
    return [part for part in parts if part]


def _cut_to_prefix(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if re.match(r"\d*[<>]", word):  # The clients match a command without its redirections.
            return words[:index]
        is_subcommand = word == "test" and index > 0 and words[index - 1] in _WITH_TEST_COMMAND
        is_nodes_runner = word == "--test" and "node" in words[:index]
        is_test_script = index > 1 and " ".join(words[index - 2 : index + 1]) in _TEST_SCRIPTS
        if (
            word.rpartition("/")[2] in _RUNNERS
            or is_subcommand
            or is_nodes_runner
            or is_test_script
        ):
            return words[: index + 1]
    return words
