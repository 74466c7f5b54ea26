"""These modules only read loops: for status, for a report, and for a Redline."""
