"""This package deals with the machine: paths, safe writes and swaps, locks and masking."""
