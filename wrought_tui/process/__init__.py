"""Running a command under a supervisor that never leaves it behind."""
