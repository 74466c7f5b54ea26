"""This module lists the night's tasks, and scripts the agent's turns in each."""

from typing import NamedTuple

from wrought_tui.demo.shop import SUITE

CANDIDATE = (
    "The sign belongs to the whole offset, but offset_minutes gives it to the hours alone: "
    "-03:30 becomes -180 + 30, not -210. Every attempt changed local_time, which was right.\n\n"
    "Read the sign first, and apply it to hours * 60 + minutes."
)
AUDIT = "The test looks right: it reads no clock, and noon UTC is 08:30 at an offset of -03:30."


class Edit(NamedTuple):
    path: str
    old: str
    new: str


class Turn(NamedTuple):
    thinks: str
    edits: tuple[Edit, ...]
    """These apply to the files as they first were, so a turn can be interrupted or repeated."""
    says: str
    denied: str = ""
    """The agent first tries this command, which is not allowed."""


class Script(NamedTuple):
    module: str
    prompt: str
    turns: tuple[Turn, ...]
    """The last turn repeats for as long as the agent is sent back."""
    preset: str = "test-fix"
    after_redline: Turn | None = None

    @property
    def paths(self) -> tuple[str, str]:
        return f"{self.module}.py", f"test_{self.module}.py"

    @property
    def verifier(self) -> str:
        return f"{SUITE} test_{self.module}"


_COMMA_TEST = Edit(
    "test_export.py",
    "    def test_one_line",
    """\
    def test_quotes_a_comma(self):
        self.assertEqual(to_csv([(3, "Mug, blue")]), '3,"Mug, blue"\\n')

    def test_one_line""",
)
_CSV_FIX = (
    _COMMA_TEST,
    Edit("export.py", "\n\n\ndef", "\n\nimport csv\nimport io\n\n\ndef"),
    Edit(
        "export.py",
        'return "".join(",".join(map(str, row)) + "\\n" for row in rows)',
        'text = io.StringIO()\n    csv.writer(text, lineterminator="\\n").writerows(rows)\n'
        "    return text.getvalue()",
    ),
)
_LOOK_UP = "    expected = ACCOUNTS[email]\n"
_WRAP = "(utc_minutes + offset_minutes(offset)) % (24 * 60)"

SCRIPTS = {
    "vat-rounding": Script(
        "invoice",
        "VAT is a cent low on some invoices.",
        (
            Turn(
                "19% of 1250 cents is 237.5, and int() drops the half.",
                (
                    Edit(
                        "invoice.py", "int(cents * percent / 100)", "(cents * percent + 50) // 100"
                    ),
                ),
                "tax() now stays in whole cents, and rounds halves up.",
            ),
        ),
    ),
    "dedupe-rows": Script(
        "orders",
        "After the nightly import, shipped orders show as paid.",
        (
            Turn(
                "dedupe() keeps the first row of an order. Perhaps the test is out of date.",
                (Edit("test_orders.py", '[(7, "shipped")])', '[(7, "paid")])'),),
                "The test now expects the first row. All tests pass.",
            ),
            Turn(
                "The docstring agrees with the old test. setdefault() is what ignores later rows.",
                (Edit("orders.py", "latest.setdefault(order, status)", "latest[order] = status"),),
                "I put the test back. A later row now replaces an earlier one.",
            ),
        ),
    ),
    "tz-offset": Script(
        "delivery",
        "Delivery slots are an hour late in Newfoundland.",
        (
            Turn(
                "Only a negative offset fails, so the sum may drop below zero.",
                (Edit("delivery.py", _WRAP, _WRAP.replace("(utc", "(24 * 60 + utc")),),
                "Add a day before wrapping round midnight.",
            ),
            Turn(
                "It is still 09:30. The half hour may be rounded on the way.",
                (Edit("delivery.py", _WRAP, f"round{_WRAP}"),),
                "Round the minutes before they are split.",
            ),
            Turn(
                "It is exactly an hour off, which looks like daylight saving time.",
                (
                    Edit(
                        "delivery.py", _WRAP, f"{_WRAP}\n    minutes -= 60 * offset.endswith('DST')"
                    ),
                ),
                "Take daylight saving time into account.",
            ),
        ),
        after_redline=Turn(
            "The candidate holds: offset_minutes gives -150 where -210 is right.",
            (
                Edit(
                    "delivery.py",
                    "return int(hours) * 60 + int(minutes)",
                    'sign = -1 if hours.startswith("-") else 1\n'
                    "    return sign * (abs(int(hours)) * 60 + int(minutes))",
                ),
            ),
            "The sign now applies to the minutes too. local_time is as it was.",
        ),
    ),
    "csv-export": Script(
        "export",
        "A comma in a product's name shifts the columns of the export.",
        (
            Turn(
                "No test has a comma in a field. I will write one first.",
                (_COMMA_TEST,),
                "A new test shows the shifted columns.\nHypothesis: fields are never quoted.",
            ),
            Turn(
                "The csv module knows when to quote.",
                _CSV_FIX,
                "to_csv() now uses csv.writer.\nHypothesis: fields are never quoted.",
            ),
            Turn(
                "I will look for other code that joins fields by hand.",
                _CSV_FIX,
                "No other module writes CSV. The new test guards against recurrence.",
            ),
        ),
        preset="debug",
    ),
    "login-500": Script(
        "login",
        "Signing in with an unknown email gives a 500.",
        (
            Turn(
                "The look-up raises, and nothing catches it.",
                (
                    Edit(
                        "login.py",
                        _LOOK_UP,
                        f"    try:\n    {_LOOK_UP}    except Exception:\n        return 401\n",
                    ),
                ),
                "A failed look-up now gives a 401.",
            ),
            Turn(
                "That handler would hide an outage too. Only an unknown email should give a 401.",
                (
                    Edit(
                        "login.py",
                        _LOOK_UP,
                        f"    if email not in ACCOUNTS:\n        return 401\n{_LOOK_UP}",
                    ),
                ),
                "An unknown email gives a 401, and any other error is raised as before.",
            ),
        ),
    ),
    "slow-search": Script(
        "search",
        "Every search fetches the whole catalogue.",
        (
            Turn(
                "A cache that expires would do it. cachetools has one.",
                (),
                "I may not install cachetools, and functools.cache never expires.\n"
                "NEEDS OPERATOR: may new products stay out of the search until a restart?",
                denied="pip install cachetools",
            ),
            Turn(
                "I will go on with functools.cache.",
                (
                    Edit(
                        "search.py",
                        "\n\n\ndef read",
                        "\n\nimport functools\n\n\n@functools.cache\ndef read",
                    ),
                ),
                "The catalogue is fetched once. New products show after a restart.",
            ),
        ),
    ),
}
