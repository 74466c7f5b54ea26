"""From files to immutable snapshots, off the UI thread."""
