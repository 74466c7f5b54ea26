"""This package handles files that other tools define: `.wrought`, trackers and cook markers."""
