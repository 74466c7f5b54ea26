"""What differs between agent clients. Each has a folder, which `registry.py` names:

- `hooks.py` reads its events and answers them, and exports `CLIENT`.
- `transcript.py` parses its transcript.
- `headless.py` launches it for a task, and exports `DRIVER`.
"""
