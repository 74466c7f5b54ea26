"""This package holds what differs between agent clients: events, answers and registration."""
