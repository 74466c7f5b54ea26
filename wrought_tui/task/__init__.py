"""The rules of a task, which are pure. `machine.py` lists every move."""
