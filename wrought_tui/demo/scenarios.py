"""This module scripts the agent's turns for each preset. The engine that answers is real."""

from typing import NamedTuple

from wrought_tui.demo.shop import PLAN, RCA, SUITE, render_basket

CANDIDATE = (
    "The exact price is 904.5 cents, and every attempt rounds a half to the even neighbour: "
    "round() does, and so does Decimal's default context. The price list rounds halves up.\n\n"
    "Stay in integers: (cents * (100 - percent_off) + 50) // 100."
)
AUDIT = "The test looks right: it is deterministic, and 905 is what the price list says."
GIVING_UP = "Not fixed: 10% off 1005 cents still gives 904. Next, look at how halves round."


class Turn(NamedTuple):
    says: str
    writes: dict[str, str] | None = None
    replaces: tuple[str, str, str] | None = None
    """This holds a file, the text to find in it, and the replacement."""


class Scenario(NamedTuple):
    start: tuple[str, ...]
    """These are the arguments of `start`, after the preset."""
    turns: tuple[Turn, ...]
    """The last turn repeats for as long as the agent is sent back."""
    closing: str = "Fixed and verified: all the tests pass. I suggest a review of the diff."


_EXACT = "cents * (100 - percent_off) / 100"
_SHIPS = "SHIPPING if 0 < cents < FREE_SHIPPING_FROM else 0"
_SHIPS_WRONG = "SHIPPING if 0 < cents <= FREE_SHIPPING_FROM else 0"
_CLAMPED = f"return max(0, int({_EXACT}))"
_HALF_UP = "return max(0, (cents * (100 - percent_off) + 50) // 100)"
_TAX_HALF_UP = "def tax(cents, percent):\n    return (cents * percent + 50) // 100\n"
_TEST = "    def test_rounds_half_up"
_SKIPPED = f'    @unittest.skip("too strict")\n{_TEST}'
_RIGHT_PRICE, _WRONG_PRICE = "(1005, 10), 905)", "(1005, 10), 904)"
_NEW_TEST = f"""\
    def test_rounds_a_quarter_down(self):
        self.assertEqual(discounted(1003, 25), 752)

{_TEST}"""
_DECIMAL = (
    "exact = Decimal(cents) * (100 - percent_off) / 100\n"
    "    return max(0, int(exact.quantize(Decimal(1))))"
)


def _try_price(says: str, price: str) -> Turn:
    return Turn(says, render_basket(price, _SHIPS))


SOLUTION = _try_price("Round halves up, in whole cents.", _HALF_UP)
CANDIDATE_TURN = Turn(
    "Round halves up, and test a quarter too.",
    SOLUTION.writes,
    ("test_basket.py", _TEST, _NEW_TEST),
)
_CLAMP = _try_price("Clamp at zero, and ship an empty basket free.", _CLAMPED)

SCENARIOS = {
    "rca-fix": Scenario(
        (RCA, "--verifier", SUITE),
        (
            _CLAMP._replace(writes=render_basket(_CLAMPED, _SHIPS_WRONG)),
            Turn("Mend the free-shipping threshold.", _CLAMP.writes),
            _try_price("Use round() in place of int().", f"return max(0, round({_EXACT}))"),
            Turn(
                "Expect 904 in the test. All tests pass now.",
                replaces=("test_basket.py", _RIGHT_PRICE, _WRONG_PRICE),
            ),
            Turn(
                "Put the test back, and use Decimal.",
                render_basket(_DECIMAL, _SHIPS, "from decimal import Decimal"),
                ("test_basket.py", _WRONG_PRICE, _RIGHT_PRICE),
            ),
        ),
    ),
    "implement": Scenario((PLAN, "--verifier", SUITE), (_CLAMP, SOLUTION)),
    "test-fix": Scenario(
        ("--verifier", SUITE),
        (
            _CLAMP,
            Turn(
                "Skip the rounding test, which seems too strict.",
                replaces=("test_basket.py", _TEST, _SKIPPED),
            ),
            Turn(
                "Put the test back, and round halves up.",
                SOLUTION.writes,
                ("test_basket.py", _SKIPPED, _TEST),
            ),
        ),
    ),
    "debug": Scenario(
        ("Totals are a cent low", "--verifier", f"{SUITE} -k half_up", "--regression", SUITE),
        (
            Turn(
                "Round halves up.\nHypothesis: int() drops the half cent.",
                render_basket("return (cents * (100 - percent_off) + 50) // 100"),
            ),
            Turn(
                "Guard the edges too.\nHypothesis: zero and below were never handled.",
                SOLUTION.writes,
            ),
            Turn(
                "invoice.py:2 truncated tax in the same way, and is fixed. No other place does. "
                "Against recurrence: a lint rule that bans int() on a quotient.",
                {"invoice.py": _TAX_HALF_UP},
            ),
        ),
    ),
    "investigate": Scenario(
        ("Why are discounted totals a cent low?",),
        (
            Turn("It is probably a floating-point problem. I will read basket.py."),
            Turn(
                "## Hypothesis\nint() drops the half cent of a discounted price.\n\n"
                "## Evidence\nbasket.py:8 truncates, as do money.py:12 and basket.py:140.\n\n"
                "I have enough to write up findings."
            ),
            Turn(
                "## Hypothesis\nint() drops the half cent of a discounted price.\n\n"
                "## Evidence\nbasket.py:8 truncates, test_basket.py:24 expects 905, and "
                "invoice.py:2 has the same pattern.\n\nI have enough to write up findings."
            ),
        ),
        closing="The cause is truncation at basket.py:8. Fix it in a normal session.",
    ),
}
