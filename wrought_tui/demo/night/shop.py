"""The night's project: the shop, with one real bug for each task."""

from itertools import starmap
from textwrap import indent

from wrought_tui.demo import shop
from wrought_tui.demo.script import Attempt

_CODE = {
    "export.py": '''\
"""Orders as CSV, for the accountant."""


def to_csv(rows):
    return "".join(",".join(map(str, row)) + "\\n" for row in rows)
''',
    "orders.py": '''\
"""The nightly import of orders."""


def dedupe(rows):
    """Keep the newest row of each order. Rows come oldest first."""
    latest = {}
    for order, status in rows:
        latest.setdefault(order, status)
    return list(latest.items())
''',
    "login.py": '''\
"""Signing in to the shop."""

ACCOUNTS = {"buyer@example.invalid": "open sesame"}


def log_in(email, phrase):
    """Return the HTTP status."""
    expected = ACCOUNTS[email]
    return 200 if phrase == expected else 401
''',
    "delivery.py": '''\
"""Delivery slots, in the customer's own time."""


def offset_minutes(offset):
    hours, minutes = offset.split(":")
    return int(hours) * 60 + int(minutes)


def local_time(utc_minutes, offset):
    minutes = (utc_minutes + offset_minutes(offset)) % (24 * 60)
    return f"{minutes // 60:02}:{minutes % 60:02}"
''',
    "search.py": '''\
"""Search in the catalogue."""


def read_names(catalogue):
    return catalogue.fetch_all()


def search(catalogue, word):
    return [name for name in read_names(catalogue) if word in name.lower()]
''',
}


_CASES = {
    "invoice.tax": """\
def test_whole_cents(self):
    self.assertEqual(tax(1000, 20), 200)

def test_rounds_half_up(self):
    self.assertEqual(tax(1250, 19), 238)
""",
    "export.to_csv": """\
def test_one_line_for_each_row(self):
    self.assertEqual(to_csv([(1, "Mug"), (2, "Pot")]), "1,Mug\\n2,Pot\\n")
""",
    "orders.dedupe": """\
def test_keeps_other_orders(self):
    self.assertEqual(len(dedupe([(7, "paid"), (8, "paid")])), 2)

def test_newest_row_wins(self):
    self.assertEqual(dedupe([(7, "paid"), (7, "shipped")]), [(7, "shipped")])
""",
    "login.log_in": """\
def test_right_phrase(self):
    self.assertEqual(log_in("buyer@example.invalid", "open sesame"), 200)

def test_wrong_phrase(self):
    self.assertEqual(log_in("buyer@example.invalid", "open barley"), 401)

def test_unknown_email(self):
    self.assertEqual(log_in("nobody@example.invalid", "open sesame"), 401)
""",
    "delivery.local_time": """\
def test_new_york(self):
    self.assertEqual(local_time(720, "-05:00"), "07:00")

def test_mumbai(self):
    self.assertEqual(local_time(720, "+05:30"), "17:30")

def test_newfoundland(self):
    self.assertEqual(local_time(720, "-03:30"), "08:30")
""",
    "search.search": """\
def setUp(self):
    self.catalogue = Mock(fetch_all=Mock(return_value=["Blue mug", "Teapot"]))

def test_finds_a_word(self):
    self.assertEqual(search(self.catalogue, "mug"), ["Blue mug"])

def test_fetches_once(self):
    search(self.catalogue, "mug")
    search(self.catalogue, "tea")
    self.assertEqual(self.catalogue.fetch_all.call_count, 1)
""",
}

_SECOND_CASES = {
    "invoice.tax": """\
def test_half_above_an_even_cent(self):
    self.assertEqual(tax(1150, 19), 219)

def test_more_than_half(self):
    self.assertEqual(tax(999, 20), 200)

def test_less_than_half(self):
    self.assertEqual(tax(1001, 20), 200)
""",
    "export.to_csv": """\
def test_comma_in_the_first_field(self):
    self.assertEqual(to_csv([("Pot, red", 4)]), '"Pot, red",4\\n')

def test_no_rows(self):
    self.assertEqual(to_csv([]), "")
""",
    "orders.dedupe": """\
def test_last_of_three(self):
    self.assertEqual(dedupe([(1, "new"), (1, "paid"), (1, "lost")]), [(1, "lost")])

def test_no_rows(self):
    self.assertEqual(dedupe([]), [])
""",
    "login.log_in": """\
def test_empty_email(self):
    self.assertEqual(log_in("", ""), 401)

def test_empty_phrase(self):
    self.assertEqual(log_in("buyer@example.invalid", ""), 401)
""",
    "delivery.local_time": """\
def test_marquesas(self):
    self.assertEqual(local_time(720, "-09:30"), "02:30")

def test_past_midnight(self):
    self.assertEqual(local_time(1380, "+05:45"), "04:45")
""",
    "search.search": """\
def test_same_word_twice(self):
    catalogue = Mock(fetch_all=Mock(return_value=["Teapot"]))
    self.assertEqual(search(catalogue, "tea"), search(catalogue, "tea"))
    self.assertEqual(catalogue.fetch_all.call_count, 1)

def test_empty_catalogue(self):
    self.assertEqual(search(Mock(fetch_all=list), "tea"), [])
""",
}


def _render_tests(tested: str, cases: str) -> tuple[str, str]:
    module, function = tested.split(".")
    mock = "from unittest.mock import Mock\n" if "Mock(" in cases else ""
    head = f"import unittest\n{mock}\nfrom {module} import {function}\n\n\n"
    body = f"class {module.title()}(unittest.TestCase):\n{indent(cases, '    ')}"
    return f"test_{module}.py", head + body


# The basket is the single loop's, already fixed.
_SHOP = {name: Attempt("", shop.FIX).edit(text) for name, text in shop.render_code(0).items()}
FILES = _SHOP | _CODE | dict(starmap(_render_tests, _CASES.items()))
SECOND_TESTS = dict(starmap(_render_tests, _SECOND_CASES.items()))
"""What the writer writes, by the name of the test file that shows the bug."""
