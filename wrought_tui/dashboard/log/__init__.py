"""Files of any size on screen. `view.LogView` is the widget for logs."""
