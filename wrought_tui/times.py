"""The state file's ISO times, which models type in many ways."""

from datetime import UTC, datetime

_FAR_FUTURE = 1e11
_EPOCH = datetime.fromtimestamp(0, UTC)


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_time(text: str) -> datetime | None:
    """Parse an ISO time, or return None. A time with no zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(text.strip().upper().removesuffix("UTC").strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def sort_key(text: str) -> datetime:
    return parse_time(text) or _EPOCH


def format_duration(seconds: float) -> str:
    """Format a duration in its largest unit, such as 8s, 12m or 3h."""
    for size, unit in ((86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def format_clock(timestamp: float) -> str:
    """Format a moment as the local time of day, with its date if it is over a day away."""
    moment = datetime.fromtimestamp(min(timestamp, _FAR_FUTURE))
    return moment.strftime("%H:%M" if abs(moment - datetime.now()).days < 1 else "%H:%M on %b %d")
