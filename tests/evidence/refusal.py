from wrought_tui.loop.guards.output import judge


def find_refusal(report, required, loop):
    """Why the guards refuse a verifier that exited 0, or ""."""
    return judge(loop.replace(required_tests={"verifier": required}), "verifier", 0, report).cause
