"""The Textual app. It reads snapshots and acts only through the engine's controls."""
