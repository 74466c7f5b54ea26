"""Files that other tools define: `.wrought`, reports, trackers and cook markers."""
