"""This module builds the `claude -p` command for the escalation, and reads its reply."""

from wrought_tui.clients.client import Environ, last_line
from wrought_tui.clients.fields import Fields, count, find_objects, join_strings, table, text
from wrought_tui.loop.effects import RedlineReply
from wrought_tui.text import one_line

LIMITS = {
    "error_max_turns": "the pass reached its turn limit",
    "error_max_budget_usd": "the pass reached its cost limit",
}
SESSION_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
)


def build_command(model: str) -> list[str]:
    return [
        *("claude", "-p", "--model", model),
        *("--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
        *("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"),
        *("--max-turns", "30", "--max-budget-usd", "5", "--output-format", "json"),
    ]


def build_environment(environ: Environ) -> dict[str, str]:
    kept = {name: value for name, value in environ.items() if name not in SESSION_VARIABLES}
    # Left alone, the client retries a bad key or a rate limit for three minutes.
    return {"CLAUDE_CODE_MAX_RETRIES": "2", **kept}


def read(output: str, exit_code: int) -> RedlineReply:
    results = [found for found in find_objects(output) if found.get("type") == "result"]
    if not results:
        return RedlineReply(unreachable=last_line(output, exit_code))
    result = results[-1]
    cost = result.get("total_cost_usd")
    reply = RedlineReply(
        text=text(result, "result").strip(),
        model=_find_main_model(table(result, "modelUsage")),
        cost_usd=float(cost) if isinstance(cost, int | float) else None,
    )
    if result.get("stop_reason") == "refusal":
        return reply._replace(no_answer="the model refused")
    if limit := LIMITS.get(text(result, "subtype")):
        return reply._replace(no_answer=limit)
    if result.get("is_error") or exit_code:
        cause = reply.text or join_strings(result.get("errors")) or f"claude exited {exit_code}"
        return reply._replace(text="", unreachable=one_line(cause))
    return reply if reply.text else reply._replace(no_answer="the reply was empty")


def _find_main_model(usage: Fields) -> str:
    """Return the model that wrote most. The client may switch models, and uses a small one too."""
    return max(usage, key=lambda model: count(table(usage, model), "outputTokens"), default="")
