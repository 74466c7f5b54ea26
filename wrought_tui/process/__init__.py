"""Commands run under a supervisor that never leaves them behind."""
