"""A Textual app: `model/` reads the files, `panes.py` shows them, and `input/` acts on keys."""

import gc

# Importing Textual makes a great many objects and no garbage. At the default threshold of 700,
# looking for some takes a tenth of the time to the first frame.
gc.set_threshold(50_000)
