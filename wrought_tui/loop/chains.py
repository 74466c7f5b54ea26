"""Known failures excuse only those tests, so the rest of `a && b` has to run after they fail."""

import re

OTHER_FAILURE = 113
"""The rewritten script exits so if a step fails that no known failure can explain."""

_TOKEN = r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|&&|\|\||[0-9]*>&|&>|."""
_RUNS_TESTS = r"(?!(?:cd|pushd|source|test|mkdir|rm)\s|[.\[]\s).*(?:test|spec|check|jest|mocha|tox)"


def split_chain(script: str) -> list[str] | None:
    """Return the steps of `a && b`, or None if other shell syntax decides which of them run."""
    steps, depth = [""], 0
    for token in re.findall(_TOKEN, script.strip()):
        depth += (token == "(") - (token == ")")
        if token == "&&" and not depth:
            steps.append("")
        elif token in ("&&", "||", ";", "&") or (token == "\n" and steps[-1].strip()):
            return None
        else:
            steps[-1] += token
    return [step.strip() for step in steps]


def run_every_step(script: str) -> str:
    """Rewrite a chain so that it goes on after one step of tests has failed."""
    *earlier, last = split_chain(script) or [script]
    if not earlier:
        return script
    stop = f"exit {OTHER_FAILURE}"
    note = f'{{ code=$?; [ "$wrought_code" = 0 ] || {stop}; wrought_code=$code; }}'
    steps = [(step, note if re.match(_RUNS_TESTS, step) else "") for step in earlier]
    # A step that fails first, and runs no tests, keeps its own exit code.
    other = f'{{ code=$?; [ "$wrought_code" = 0 ] && exit $code; {stop}; }}'
    lines = [f"{{ {step}\n}} || {then or other}" for step, then in (*steps, (last, note))]
    return "\n".join(["wrought_code=0", *lines, "exit $wrought_code"])


def may_hide_a_step(script: str) -> bool:
    """Its exit code may be another command's than the tests', or keep one from running."""
    last = re.split(r"&&|\|\||[;\n]", script.strip().rstrip(";)} \n"))[-1].strip()
    return split_chain(script) is None and not re.match(_RUNS_TESTS, last)
