"""These modules hold the rules that `loop/machine.py` lists, by where an event comes from."""
