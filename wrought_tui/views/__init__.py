"""Read-only accounts of loops: status, report, and the evidence for a Redline."""
