"""The store reads and writes a loop's files."""
