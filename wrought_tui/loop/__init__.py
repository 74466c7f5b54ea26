"""A loop's state and rules, which touch no clock, file or process."""
