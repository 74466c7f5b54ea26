"""What the keys do. Start at the table in `actions.py`."""
