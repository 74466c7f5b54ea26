"""This package deals with the machine: paths, safe reads and writes, locks and secret masking."""
