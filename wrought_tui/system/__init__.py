"""The machine: paths, safe writes and swaps, locks and masking."""
