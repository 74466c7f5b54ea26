"""The engine changes loops: it sends events to the rules, and carries out their effects."""
