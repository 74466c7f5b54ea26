"""The demo's project: a shopping basket with real bugs, and its tests."""

import sys
from pathlib import Path

RCA = "docs/RCAs/2026-03-02_1430_discount_rounding.md"
PLAN = "docs/plans/2026-03-02_1505_whole_cents.md"
TRACKER = "docs/findings/2026-03-02_0910_pricing_FINDINGS_TRACKER.md"
SUITE = f"{Path(sys.executable).name} -B -m unittest -v"

PRICE = "return int(cents * (1 - percent_off / 100))"
SHIPPING = "0 if cents >= FREE_SHIPPING_FROM else SHIPPING"
FIX = {
    PRICE: "return max(0, (cents * (100 - percent_off) + 50) // 100)",
    SHIPPING: "SHIPPING if 0 < cents < FREE_SHIPPING_FROM else 0",
}
TAX_FIX = {"int(cents * percent / 100)": "(cents * percent + 50) // 100"}

_BASKET = f'''\
"""Basket totals, in cents."""

FREE_SHIPPING_FROM = 5000
SHIPPING = 499


def discounted(cents, percent_off):
    {PRICE}


def shipping(cents):
    return {SHIPPING}


def total(prices, percent_off=0):
    goods = discounted(sum(prices), percent_off)
    return goods + shipping(goods)
'''

_TESTS = """\
import time
import unittest

from basket import discounted, shipping, total


class Basket(unittest.TestCase):
    def setUp(self):
        time.sleep({pause:g})  # slow enough to watch

    def test_adds_prices(self):
        self.assertEqual(total([3000, 2500]), 5500)

    def test_empty_ships_free(self):
        self.assertEqual(shipping(0), 0)

    def test_free_shipping(self):
        self.assertEqual(shipping(5000), 0)

    def test_never_negative(self):
        self.assertEqual(discounted(1000, 150), 0)

    def test_rounds_half_up(self):
        self.assertEqual(discounted(1005, 10), 905)

    def test_small_order_pays(self):
        self.assertEqual(total([1000]), 1499)
"""

DOCUMENTS = {
    RCA: """\
# Root Cause Analysis: Discount rounding

## Symptoms
- 10% off 1005 cents gives 904. The price list says 905.
- A discount above 100% gives a negative total, and an empty basket pays for shipping.

## Resolution
Round to the nearest cent, clamp at zero, and ship an empty basket free.
""",
    PLAN: """\
# Plan: Whole cents

1. Clamp a discounted price at zero, and ship an empty basket free.
2. Stay in whole cents, and round halves upward.
""",
    TRACKER: f"""\
# Pricing — Findings Tracker

**Last Updated**: 2026-03-02 15:05 UTC

## Overview

| # | Finding | Type | Severity | Status | Stage | Report |
|---|---|---|---|---|---|---|
| F1 | Totals are a cent low | Defect | **High** | In Progress | Planned | — |

## F1: Totals are a cent low (High Defect)

- [ ] **F1.4**: Move to whole cents (Stage: Implementing → Resolved)

**Status**: In Progress
**Stage**: Planned

**Lifecycle**:
| Stage | Timestamp | Session | Artifact |
|---|---|---|---|
| RCA Complete | 2026-03-02 14:30 UTC | 1 | [RCA](../{RCA.removeprefix("docs/")}) |
| Planned | 2026-03-02 15:05 UTC | 1 | [Plan](../{PLAN.removeprefix("docs/")}) |

## Changelog

| Date | Session | Action |
|---|---|---|
| 2026-03-02 09:10 UTC | 1 | Tracker opened. |
""",
}


def render_code(pace: float) -> dict[str, str]:
    return {
        "basket.py": _BASKET,
        "test_basket.py": _TESTS.format(pause=0.15 * pace),
        "invoice.py": "def tax(cents, percent):\n    return int(cents * percent / 100)\n",
    }
