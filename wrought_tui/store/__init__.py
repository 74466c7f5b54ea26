"""A loop's own files: its state, under a lock, and its capsules."""
