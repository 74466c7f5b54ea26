"""The review of a change, which the Diff tab shares."""
