"""Brings what earlier releases stored into today's form, in memory. The next write keeps it."""

from typing import Any

from wrought_tui.loop.presets import find_preset

_FLAGS_OF_0_2 = {"failed_landing": "rejected", "landing": "landing", "cancelled": "cancelled"}


def upgrade_loop(data: dict[str, Any]) -> dict[str, Any]:
    """0.1 had no proof, so its passes are unchecked."""
    has_verifier = find_preset(str(data.get("preset"))).grading.runs_commands
    is_pass = data.get("status") == "passed" and has_verifier
    return {"proof": "unchecked"} | data if is_pass else data


def upgrade_task(data: dict[str, Any]) -> dict[str, Any]:
    """0.2 wrote format 1, with flags for three of the states and a sentence for a reason."""
    if data.get("format", 1) != 1:
        return data
    state = data.get("state", "queued")
    if state not in ("landed", "discarded"):
        state = next((name for flag, name in _FLAGS_OF_0_2.items() if data.get(flag)), state)
    remark = {
        "kind": "remark",
        "message": data.get("reason"),
        "output": data.get("failed_landing", ""),
    }
    return data | {
        "format": 2,
        "branch": f"wrought/{data['spec']['name']}",
        "state": state,
        "reason": remark if data.get("reason") else None,
    }
