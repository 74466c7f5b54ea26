"""This package turns text into test results, signatures and citations. It does no I/O."""
