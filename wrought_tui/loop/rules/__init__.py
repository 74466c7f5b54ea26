"""The rules that `loop/machine.py` lists, by where an event comes from."""
