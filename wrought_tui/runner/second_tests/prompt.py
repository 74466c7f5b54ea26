"""What the writer is asked. It gets the problem and the starting code, and nothing of the fix."""

from wrought_tui.loop.messages import parts
from wrought_tui.loop.state import Loop
from wrought_tui.system.masking import mask
from wrought_tui.task.state import Task
from wrought_tui.text import clip, join_paragraphs, one_line

GO_ON = "Go on, and finish the test file."
_MAX_PROBLEM = 25_000
_JOB = """\
Write tests for the problem below. Do not fix it. Someone else is fixing it, and you won't see \
their change. Your tests will be run on it, to catch a fix that is too narrow, that only hides \
the symptom, or that breaks something else."""
_RULES = """\
Read the code concerned, its docs and its tests. Then write one new test file, with 4 to 10 \
short tests of two kinds:
- Other instances of the same problem: other inputs, and other routes through the public \
interface to the same fault. These fail now, and pass after any correct fix.
- Nearby behaviour that works today and must not change, also in other functions of the same \
files. These pass now.

A test that a correct fix could fail is worse than none:
- Assert only what the problem, the docs or today's sound behaviour plainly require. Where two \
good fixes could differ, as in a message's words, an error's type or the choice between \
rejecting and repairing an input, accept both or leave it out.
- Stay with this problem. If you notice another bug, leave it out.
- Use only names that exist now, and nothing private.
- Depend on no clock, network, chance or order of tests.

Put the file beside the project's other tests, named and written as they are, so that the same \
runner finds it. For Rust, that is a file in tests/. Give its tests and helpers names that no \
other file would use. Only that file is kept: edits to existing files are dropped. Run it if \
you can, and check that each test that fails does so because of the problem. You work \
unattended, so ask nothing, stay in this folder, and don't commit."""


def write_prompt(task: Task, loop: Loop) -> str:
    statement = task.spec.problem
    before = loop.baseline if loop.baseline and not loop.lacks_test else None
    output = parts.format_output(before) if before and not before.passed else ""
    return mask(
        join_paragraphs(
            _JOB,
            f"The problem:\n{clip(statement, _MAX_PROBLEM) or 'The tests below fail.'}",
            f"The project runs the tests for it with: {one_line(loop.verifier_command, 500)}",
            output and f"That fails now. {output}",
            _RULES,
        )
    )
