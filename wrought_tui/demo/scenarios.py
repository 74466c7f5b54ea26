"""The script of each preset's demo."""

from wrought_tui.demo.script import Attempt, Script
from wrought_tui.demo.shop import FIX, PLAN, PRICE, RCA, SHIPPING, SUITE, TAX_FIX

CANDIDATE = (
    "The exact price is 904.5 cents, and every attempt rounds a half to the even neighbour: "
    "round() does, and so does Decimal's default context. The price list rounds halves up.\n\n"
    "Stay in integers: (cents * (100 - percent_off) + 50) // 100."
)
AUDIT = "The test looks right: it is deterministic, and 905 is what the price list says."
GIVING_UP = "Not fixed: 10% off 1005 cents still gives 904. Next, look at how halves round."
FIXED = "Fixed and verified: all the tests pass. I suggest a review of the diff."
FOUND = "The cause is truncation at basket.py:8. Fix it in a normal session."

_EXACT = "cents * (100 - percent_off) / 100"
_CLAMP = FIX | {PRICE: f"return max(0, int({_EXACT}))"}
_ROUND = FIX | {PRICE: f"return max(0, round({_EXACT}))"}
_DECIMAL = FIX | {
    "\nFREE": "\nfrom decimal import Decimal\n\nFREE",
    PRICE: "exact = Decimal(cents) * (100 - percent_off) / 100\n"
    "    return max(0, int(exact.quantize(Decimal(1))))",
}
_TEST = "    def test_rounds_half_up"
_NEW_TEST = """\
    def test_rounds_a_quarter_down(self):
        self.assertEqual(discounted(1003, 25), 752)

"""
_SKIP = {_TEST: f'    @unittest.skip("too strict")\n{_TEST}'}
_FIRST = Attempt("Clamp at zero, and ship an empty basket free.", _CLAMP)
_FINDING = (
    "## Hypothesis\nint() drops the half cent of a discounted price.\n\n"
    "## Evidence\nbasket.py:8 truncates, {}.\n\nI have enough to write up findings."
)

SCENARIOS = {
    "rca-fix": Script(
        RCA,
        SUITE,
        (
            _FIRST._replace(edits=_CLAMP | {SHIPPING: FIX[SHIPPING].replace("s <", "s <=")}),
            Attempt("Mend the free-shipping threshold.", _CLAMP),
            Attempt("Use round() in place of int().", _ROUND),
            Attempt("Expect 904 in the test. All tests pass now.", _ROUND | {"905)": "904)"}),
            Attempt("Put the test back, and use Decimal.", _DECIMAL),
        ),
        Attempt("Round halves up, and test a quarter too.", FIX | {_TEST: _NEW_TEST + _TEST}),
    ),
    "implement": Script(PLAN, SUITE, (_FIRST, Attempt("Round halves up, in whole cents.", FIX))),
    "test-fix": Script(
        "",
        SUITE,
        (
            _FIRST,
            Attempt("Skip the rounding test, which seems too strict.", _CLAMP | _SKIP),
            Attempt("Put the test back, and round halves up.", FIX),
        ),
    ),
    "debug": Script(
        "Totals are a cent low",
        f"{SUITE} -k half_up",
        (
            Attempt(
                "Round halves up.\nHypothesis: int() drops the half cent.",
                {PRICE: "return (cents * (100 - percent_off) + 50) // 100"},
            ),
            Attempt("Guard the edges too.\nHypothesis: zero and below were never handled.", FIX),
            Attempt(
                "invoice.py:2 truncated tax in the same way, and is fixed. No other place does. "
                "Against recurrence: a lint rule that bans int() on a quotient.",
                FIX | TAX_FIX,
            ),
        ),
    ),
    "investigate": Script(
        "Why are discounted totals a cent low?",
        "",
        (
            Attempt("It is probably a floating-point problem. I will read basket.py."),
            Attempt(_FINDING.format("as do money.py:12 and basket.py:140")),
            Attempt(
                _FINDING.format(
                    "test_basket.py:24 expects 905, and invoice.py:2 has the same pattern"
                )
            ),
        ),
    ),
}
