"""These helpers draw the cells that lists of runs, tests and files have in common."""

from textual.content import Content

from wrought_tui.dashboard.styles import BAD, BUSY, GOOD, VERIFYING, fit

ROLE_STYLES = {False: ("code", BUSY), True: ("tests", VERIFYING)}
"""This gives a file's word and colour, by whether it is a test."""


def draw_counts(added: int, removed: int) -> Content:
    return Content.assemble((f"+{added}", GOOD), " ", (f"−{removed}", BAD))


def keep_end(name: Content, width: int) -> Content:
    """A test's or a file's own name comes last, so a long one loses its start."""
    if name.cell_length > width:
        name = Content("…") + name[-max(1, width - 1) :]
    return fit(name, width)
