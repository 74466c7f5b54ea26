"""From a task list to workers that start a few at a time, within the caps of the run."""
