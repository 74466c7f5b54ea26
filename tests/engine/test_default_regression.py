"""With no regression check given, the rest of the suite is checked."""

import json

import pytest

from tests.support import BIN, Project

PYTEST = f"{BIN}/python -B -m pytest -q -p no:cacheprovider"
VERIFIER = f"{PYTEST} test_total.py"
RIGHT = "TOTAL = 905\nLABEL = 'EUR'\n"
BREAKING = "TOTAL = 905\nLABEL = 'USD'\n"


def check(condition):
    return f"import price\n\n\ndef test_it():\n    assert {condition}\n"


@pytest.fixture
def shop(tmp_path):
    shop = Project(tmp_path / "shop")
    shop.write("price.py", "TOTAL = 904\nLABEL = 'EUR'\n")
    shop.write("test_total.py", check("price.TOTAL == 905"))
    shop.write("test_label.py", check("price.LABEL == 'EUR'"))
    shop.write("test_known.py", check("False"))
    shop.commit()
    return shop


@pytest.mark.parametrize("baseline", [True, False])
def test_a_fix_that_breaks_another_test_fails_and_a_known_failure_does_not(shop, baseline):
    shop.write("test_unloadable.py", "import missing_module\n")
    assert f"Regression check: {PYTEST} (derived" in shop.start(VERIFIER, baseline=baseline)
    shop.write("price.py", BREAKING)
    assert "test_label.py::test_it" in shop.stop()["reason"]
    shop.write("price.py", RIGHT)
    shop.stop()
    status = shop.status()
    assert (status["proof"], status["current_iteration"]) == ("proven", 2)
    assert status["regression_command"] == PYTEST.replace(" -q", " --ignore=test_unloadable.py -q")
    assert "only the verifier" not in shop.cli("status").lower()


def test_a_suite_that_cannot_be_read_is_dropped_and_the_pass_says_so(shop):
    shop.write("test_fatal.py", "import os\n\n\ndef test_it():\n    os._exit(3)\n")
    assert "Warning: Only the verifier's tests run." in shop.start(VERIFIER, baseline=True)
    shop.write("price.py", RIGHT)
    shop.stop()
    assert shop.status()["proof"] == "proven"
    assert "Only the verifier's tests ran." in shop.cli("status")


@pytest.mark.parametrize("flags", [("--regression", ""), ("--no-proof",)])
def test_none_is_derived_if_it_is_unwanted_or_can_have_no_baseline(shop, flags):
    shop.start(VERIFIER, *flags)
    assert shop.status()["regression_command"] == ""


def test_a_new_verifier_gives_a_new_check_but_a_given_one_stays(shop):
    assert "only the verifier's tests run" in shop.start("make check")
    for flags, expected in [
        (("--verifier", "go test ./tax -run TestVat"), "go test ./tax"),
        (("--verifier", "pytest"), ""),
        (("--regression", "make all"), "make all"),
        (("--verifier", "pytest a.py"), "make all"),
    ]:
        shop.cli("fix-oracle", *flags)
        assert shop.status()["regression_command"] == expected
        assert "only the verifier" not in shop.cli("status")


def test_prove_learns_the_known_failures_from_the_base(shop):
    def prove(*flags, code=0):
        output = shop.cli("prove", "--json", "--verifier", VERIFIER, *flags, code=code)
        return json.JSONDecoder().raw_decode(output)[0]

    shop.write("price.py", BREAKING)
    assert prove(code=1)["proof"] == "failed"
    assert "Only the verifier's tests ran." in prove("--regression", "")["facts"]
    shop.write("price.py", RIGHT)
    assert "Only the verifier's tests ran." not in prove()["facts"]
    assert prove("--regression", PYTEST, code=1)["proof"] == "failed"
    assert (shop.root / "price.py").read_text() == RIGHT
