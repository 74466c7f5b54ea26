"""From text to test results, signatures and citations, with no I/O."""
