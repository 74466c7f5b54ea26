"""`Pattern` has moved to `lines`."""

from wrought_tui.evidence.lines import Pattern as Pattern
