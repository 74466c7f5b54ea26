"""The command prefixes that let an agent run its verifier, and little else."""

import re
from collections.abc import Iterable

_RUNNERS = ("pytest", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "nextest", "tox")
_WITH_TEST_COMMAND = ("go", "cargo", "npm", "pnpm", "yarn", "bun", "deno", "dotnet", "mix", "mvn")
_TEST_SCRIPTS = ("npm run test", "pnpm run test", "yarn run test")
_WORD = r"""(?:"[^"]*"|'[^']*'|\d*[<>]&\d+|[^\s;&|"'])+|[;&|\n]+"""


def list_prefixes(commands: Iterable[str]) -> list[str]:
    """A known runner may be given any arguments. Any other command must be given whole."""
    parts: list[list[str]] = [[]]
    for word in re.findall(_WORD, "\n".join(commands)):
        if word[0] in ";&|\n":
            parts.append([])
        else:
            parts[-1].append(word)
    return list(dict.fromkeys(filter(None, (" ".join(_cut_to_prefix(words)) for words in parts))))


def _cut_to_prefix(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        if re.match(r"\d*[<>]", word):  # The clients match a command without its redirections.
            return words[:index]
        is_test_command = word == "test" and index > 0 and words[index - 1] in _WITH_TEST_COMMAND
        is_nodes_runner = word == "--test" and "node" in words[:index]
        is_test_script = index > 1 and " ".join(words[index - 2 : index + 1]) in _TEST_SCRIPTS
        if (
            word.rpartition("/")[2] in _RUNNERS
            or is_test_command
            or is_nodes_runner
            or is_test_script
        ):
            return words[: index + 1]
    return words
