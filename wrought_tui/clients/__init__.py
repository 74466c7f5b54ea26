"""This package holds what differs between agent clients: hooks, transcripts and launching."""
