"""This package shows logs and diffs of any size. `view.LogView` is the widget."""
