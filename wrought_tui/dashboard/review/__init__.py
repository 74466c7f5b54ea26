"""This package holds the Diff tab: a patch that is laid out for review, and its list of files."""
