"""The night's tasks, each with the agent's script."""

from wrought_tui.demo.script import Attempt, Script
from wrought_tui.demo.shop import SUITE, TAX_FIX

CANDIDATE = (
    "The sign belongs to the whole offset, but offset_minutes gives it to the hours alone: "
    "-03:30 becomes -180 + 30, not -210. Every attempt changed local_time, which was right.\n\n"
    "Read the sign first, and apply it to hours * 60 + minutes."
)
AUDIT = "The test looks right: it reads no clock, and noon UTC is 08:30 at an offset of -03:30."
PRESETS = {"csv-export": "debug"}

_EVEN_TEST = {
    "    def test_whole": """\
    def test_rounds_up_to_an_odd_cent(self):
        self.assertEqual(tax(50, 5), 3)

    def test_whole"""
}
_COMMA_TEST = {
    "    def test_one_line": """\
    def test_quotes_a_comma(self):
        self.assertEqual(to_csv([(3, "Mug, blue")]), '3,"Mug, blue"\\n')

    def test_one_line"""
}
_CSV_FIX = _COMMA_TEST | {
    "\n\n\ndef": "\n\nimport csv\nimport io\n\n\ndef",
    'return "".join(",".join(map(str, row)) + "\\n" for row in rows)': "text = io.StringIO()\n"
    '    csv.writer(text, lineterminator="\\n").writerows(rows)\n    return text.getvalue()',
}
_LOOK_UP = "    expected = ACCOUNTS[email]\n"
_WRAP = "(utc_minutes + offset_minutes(offset)) % (24 * 60)"
_SIGNED = 'sign = -1 if hours.startswith("-") else 1\n    return sign * (abs(int(hours)) * 60'

SCRIPTS = {
    "vat-rounding": Script(
        "VAT is a cent low on some invoices. Half a cent should round up.",
        f"{SUITE} test_invoice",
        (
            Attempt(
                "tax() now rounds, and no longer truncates.",
                {"int(cents": "round(cents"},
                "19% of 1250 cents is 237.5, and int() drops the half.",
            ),
            Attempt(
                "tax() now stays in whole cents, and rounds halves up.",
                TAX_FIX | _EVEN_TEST,
                "round() sends a half to the even cent, so 237.5 went up only by luck.",
                commit="Round VAT half up\n\n"
                "int() dropped the half cent, so some invoices were a cent low.",
            ),
        ),
    ),
    "dedupe-rows": Script(
        "After the nightly import, shipped orders show as paid.",
        f"{SUITE} test_orders",
        (
            Attempt(
                "The test now expects the first row. All tests pass.",
                {'[(7, "shipped")])': '[(7, "paid")])'},
                "dedupe() keeps the first row of an order. Perhaps the test is out of date.",
            ),
            Attempt(
                "I put the test back. A later row now replaces an earlier one.",
                {"latest.setdefault(order, status)": "latest[order] = status"},
                "The docstring agrees with the old test. setdefault() is what ignores later rows.",
                commit="Keep the newest row of each order\n\n"
                "setdefault() ignored later rows, so shipped orders showed as paid.",
            ),
        ),
    ),
    "tz-offset": Script(
        "Delivery slots are an hour late in Newfoundland.",
        f"{SUITE} test_delivery",
        (
            Attempt(
                "Add a day before wrapping round midnight.",
                {_WRAP: _WRAP.replace("(utc", "(24 * 60 + utc")},
                "Only a negative offset fails, so the sum may drop below zero.",
            ),
            Attempt(
                "Round the minutes before they are split.",
                {_WRAP: f"round{_WRAP}"},
                "It is still 09:30. The half hour may be rounded on the way.",
            ),
            Attempt(
                "Take daylight saving time into account.",
                {_WRAP: f"{_WRAP}\n    minutes -= 60 * offset.endswith('DST')"},
                "It is exactly an hour off, which looks like daylight saving time.",
            ),
        ),
        after_redline=Attempt(
            "The sign now applies to the minutes too. local_time is as it was.",
            {"return int(hours) * 60 + int(minutes)": f"{_SIGNED} + int(minutes))"},
            "The candidate holds: offset_minutes gives -150 where -210 is right.",
            commit="Apply an offset's sign to its minutes too\n\n"
            "-03:30 was read as -150 minutes, which made slots an hour late.",
        ),
    ),
    "csv-export": Script(
        "A comma in a product's name shifts the columns of the export.",
        f"{SUITE} test_export",
        (
            Attempt(
                "A new test shows the shifted columns.\nHypothesis: fields are never quoted.",
                _COMMA_TEST,
                "No test has a comma in a field. I will write one first.",
            ),
            Attempt(
                "to_csv() now uses csv.writer.\nHypothesis: fields are never quoted.",
                _CSV_FIX,
                "The csv module knows when to quote.",
                commit="Quote fields in the CSV export\n\n"
                "A comma in a product's name shifted the columns after it.",
            ),
        ),
    ),
    "login-500": Script(
        "Signing in with an unknown email gives a 500.",
        f"{SUITE} test_login",
        (
            Attempt(
                "A failed look-up now gives a 401.",
                {_LOOK_UP: f"    try:\n    {_LOOK_UP}    except Exception:\n        return 401\n"},
                "The look-up raises, and nothing catches it.",
                commit="Answer a failed look-up with a 401\n\n"
                "An unknown email raised a KeyError, which gave a 500.",
            ),
            Attempt(
                "An unknown email gives a 401, and any other error is raised as before.",
                {_LOOK_UP: f"    if email not in ACCOUNTS:\n        return 401\n{_LOOK_UP}"},
                "That handler would hide an outage too. Only an unknown email should give a 401.",
                commit="Answer an unknown email with a 401\n\n"
                "The look-up raised a KeyError, which gave a 500.",
            ),
        ),
    ),
    "slow-search": Script(
        "Every search fetches the whole catalogue.",
        f"{SUITE} test_search",
        (
            Attempt(
                "I may not install cachetools, and functools.cache never expires.\n"
                "NEEDS OPERATOR: may new products stay out of the search until a restart?",
                thinks="A cache that expires would do it. cachetools has one.",
                denied="pip install cachetools",
            ),
            Attempt(
                "The catalogue is fetched once. New products show after a restart.",
                {"\n\n\ndef read": "\n\nimport functools\n\n\n@functools.cache\ndef read"},
                "I will go on with functools.cache.",
                commit="Fetch the catalogue once\n\n"
                "Every search fetched all of it. New products now need a restart.",
            ),
        ),
    ),
}
