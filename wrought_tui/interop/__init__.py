"""Files that other tools define: `.wrought`, trackers and cook markers."""
