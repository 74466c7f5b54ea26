"""`wrought-tui-hook` reads a client's event on stdin, and answers on stdout.

Whatever goes wrong here, the agent may stop and the user is told why. So there is no argparse,
whose usage errors exit 2, and a client takes that for a block.
"""

import gc
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from wrought_tui.errors import UserError
from wrought_tui.system.environment import set_private_variable

_MAX_EVENT_BYTES = 10_000_000
_OPTIONS = ("--client", "--as", "--project")
_USAGE = "wrought-tui-hook [--client NAME] [--as REGISTRATION] [--project DIR] < EVENT.json"


def main() -> NoReturn:
    # Collecting garbage during the imports, and at the exit, would be a fifth of a stop's time.
    gc.disable()
    # We use none, and searching every installed package for them is slow.
    set_private_variable("PYDANTIC_DISABLE_PLUGINS", "1")
    exit_code = _answer_or_explain()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(exit_code)


def _answer_or_explain() -> int:
    try:
        return _answer(sys.argv[1:])
    except KeyboardInterrupt:
        return 0
    except Exception as error:
        from wrought_tui.system.faults import explain_error

        print(
            json.dumps({"systemMessage": f"wrought-tui verified nothing. {explain_error(error)}"})
        )
        return 0


def _answer(arguments: list[str]) -> int:
    options = dict(zip(arguments[::2], arguments[1::2], strict=False))
    if len(arguments) % 2 or options.keys() - set(_OPTIONS):
        raise UserError(f"Usage: {_USAGE}. `wrought-tui init` registers it.")
    raw = _read_event()

    from wrought_tui.clients.registry import CLIENTS, parse_event

    event = parse_event(_parse_payload(raw), os.environ, options.get("--client"))
    if event is None:
        return 0

    from wrought_tui.engine.events import handle
    from wrought_tui.process.run import interrupt_on_signals
    from wrought_tui.store.layout import digest

    gc.freeze()
    gc.enable()
    interrupt_on_signals()
    client = CLIENTS[event.client]
    places = options.get("--project"), os.getenv(client.project_variable), event.cwd or os.getcwd()
    folders = [Path(place).resolve() for place in places if place]
    answer = handle(event, folders, options.get("--as", ""), digest(raw))
    output = client.render(event, answer)
    sys.stdout.write(output.stdout)
    sys.stderr.buffer.write(output.stderr.encode())
    return output.exit_code


def _read_event() -> bytes:
    """Read until a whole JSON object has come, since a wrapper may hold the pipe open."""
    raw = b""
    while len(raw) <= _MAX_EVENT_BYTES and (chunk := os.read(0, 1 << 20)):
        raw += chunk
        if chunk.rstrip().endswith(b"}"):
            with suppress(UserError):
                _parse_payload(raw)
                break
    return raw if len(raw) > _MAX_EVENT_BYTES else raw.rstrip()


def _parse_payload(raw: bytes) -> dict[str, object]:
    if len(raw) > _MAX_EVENT_BYTES:
        raise UserError(
            "The client's event is larger than 10 MB. Ask the agent for a shorter reply."
        )
    try:
        payload = json.loads(raw.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise UserError("The event on stdin is no JSON object. Run `wrought-tui doctor`.")
    return payload


if __name__ == "__main__":
    main()
