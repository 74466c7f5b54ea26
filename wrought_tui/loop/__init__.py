"""This package holds a loop's state and rules. It touches no clock, file or process."""
