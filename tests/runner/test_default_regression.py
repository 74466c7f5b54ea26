"""A list with no `regression` still guards the rest of the suite."""

from tests.engine.test_default_regression import VERIFIER, check

BREAK = "printf 'TOTAL = 905\\nLABEL = 0\\n' > price.py"


def test_a_fix_that_breaks_another_test_passes_only_if_the_list_allows_it(night):
    night.write("price.py", "TOTAL = 904\nLABEL = 'EUR'\n")
    night.write("test_total.py", check("price.TOTAL == 905"))
    night.write("test_label.py", check("price.LABEL == 'EUR'"))
    night.add("guarded", BREAK, verifier=VERIFIER, max_iterations=1)
    night.add("unguarded", BREAK, verifier=VERIFIER, regression="")
    night.add("unknown")
    output = night.run(code=1)
    loops = {name: task["loop"] for name, task in night.tasks().items()}
    assert [loop["proof"] for loop in loops.values()] == [None, "proven", "proven"]
    assert "the regression check failed" in loops["guarded"]["reason"]
    assert "guarded: Regression check: " in output
    rows = [line for line in output.splitlines() if "only the verifier's tests ran" in line]
    assert rows
    assert all("unknown" in row for row in rows)
