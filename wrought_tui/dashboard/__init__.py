"""A Textual app: `model/` reads the files, `panes.py` shows them, and `input/` acts on keys."""

import gc

# Starting makes a great many objects and no garbage, so looking for some would take a tenth of the
# time to the first frame. The app lowers this once it is ready.
gc.set_threshold(1_000_000)
