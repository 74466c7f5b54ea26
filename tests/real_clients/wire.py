"""A scripted turn in each vendor's format."""

import json
import time

USAGE = {"input_tokens": 100, "output_tokens": 20}


def event_lines(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def tool_call(turn, shell_tool, argument):
    return (shell_tool, {argument: turn.shell}) if turn.shell else (turn.tool, turn.input)


def anthropic_message(turn, number, model):
    tool, arguments = tool_call(turn, "Bash", "command")
    content = [{"type": "text", "text": turn.text}] if turn.text else []
    if tool:
        content += [{"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": arguments}]
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": turn.stop_reason or ("tool_use" if tool else "end_turn"),
        "usage": USAGE | {"output_tokens": turn.output_tokens},
    }


def anthropic_events(message):
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    return [
        *events,
        {"type": "message_delta", "usage": message["usage"], "delta": ending},
        {"type": "message_stop"},
    ]


def openai_events(turn, number):
    tool, arguments = tool_call(turn, "exec_command", "cmd")
    if tool:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": tool}
        item["arguments"] = json.dumps(arguments)
    else:
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}"}
        item["content"] = [{"type": "output_text", "text": turn.text}]
    response = {"id": f"resp_{number}"}
    usage = USAGE | {"total_tokens": 120}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def gemini_message(turn):
    tool, arguments = tool_call(turn, "run_shell_command", "command")
    part = {"functionCall": {"name": tool, "args": arguments}} if tool else {"text": turn.text}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": usage,
    }


def usage_limit(path, resets_at):
    """The body and the headers with which a subscription's server refuses a request."""
    if "/responses" in path:
        window = {"used-percent": "100.0", "window-minutes": 300, "reset-at": resets_at}
        error = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at}
        return {"error": error}, {f"x-codex-primary-{k}": v for k, v in window.items()}
    if "enerateContent" in path:
        rpc, domain = "type.googleapis.com/google.rpc", "cloudcode-pa.googleapis.com"
        details = [
            {"@type": f"{rpc}.ErrorInfo", "reason": "QUOTA_EXHAUSTED", "domain": domain},
            {"@type": f"{rpc}.RetryInfo", "retryDelay": f"{resets_at - time.time():.6f}s"},
        ]
        message = "You have exhausted your capacity on this model."
        return {"error": {"code": 429, "message": message, "details": details}}, {}
    limit = {"status": "rejected", "reset": resets_at, "representative-claim": "five_hour"}
    body = {"type": "error", "error": {"type": "rate_limit_error", "message": "scripted limit"}}
    return body, {f"anthropic-ratelimit-unified-{k}": v for k, v in limit.items()}
