"""The guards decide whether a pass stands, and how much it is worth.

- `output` judges one run by its exit code and what it printed.
- `proof` judges a pass by what the checks found, and `second_tests` by a writer's tests.
- `flaky` tells chance from the change.

A refusal turns exit 0 into a failed iteration. It needs certainty, so what is unknown never
refuses. A doubt lets the pass stand as unproven, and calls the operator.
"""
