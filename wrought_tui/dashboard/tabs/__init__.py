"""The five tabs show the selected loop and run."""
