"""The store reads and writes the files of loops and tasks."""
