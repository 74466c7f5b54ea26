"""Does things in order: handles a stop, runs a process, carries out a control."""
