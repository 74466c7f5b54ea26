"""Second tests are written from the problem alone, and check each pass of a task."""
