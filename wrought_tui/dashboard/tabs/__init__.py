"""The five views of the selected loop and run."""
