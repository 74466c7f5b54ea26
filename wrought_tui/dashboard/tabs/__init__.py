"""The views of the selected loop and run."""
