"""From a passed task to one tested commit, or to a ref that keeps its work."""
