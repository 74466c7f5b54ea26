"""The feed reads the projects' files into immutable snapshots, off the UI thread."""
