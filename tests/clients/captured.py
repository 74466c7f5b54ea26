"""What the real clients sent, and transcripts in their formats."""

import json
from pathlib import Path


def captured(name):
    return json.loads((Path(__file__).parent / "payloads" / f"{name}.json").read_text())


def transcript(folder, *entries, unfinished=""):
    path = folder / "transcript.jsonl"
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries) + unfinished)
    return str(path)
