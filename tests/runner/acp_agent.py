"""An ACP agent that runs a shell script for each prompt, and does what the script prints.

python acp_agent.py SCRIPT [--no-load] [--no-login]. It writes what it is sent to `calls`.
"""

import asyncio
import os
import sys
import uuid
from pathlib import Path

from acp import RequestError, run_agent, schema

SCRIPT = Path(sys.argv[1])
KINDS = ("allow_always", "allow_once", "reject_always", "reject_once")


def record(line):
    with SCRIPT.with_name("calls").open("a") as calls:
        print(line, file=calls)


class Agent:
    def on_connect(self, client):
        self.client, self.cancelled = client, asyncio.Event()

    async def initialize(self, protocol_version, **_):
        able = schema.AgentCapabilities(load_session="--no-load" not in sys.argv)
        return schema.InitializeResponse(protocol_version=1, agent_capabilities=able)

    async def new_session(self, **_):
        if "--no-login" in sys.argv:
            raise RequestError.auth_required()
        record("new")
        SCRIPT.with_name(name := f"session-{uuid.uuid4()}").touch()
        return schema.NewSessionResponse(session_id=name)

    async def load_session(self, session_id, **_):
        record("load")
        if not SCRIPT.with_name(session_id).exists():
            raise RequestError.internal_error()
        await self.say(session_id, "History.")
        return schema.LoadSessionResponse()

    async def cancel(self, **_):
        record("cancel")
        self.cancelled.set()

    async def prompt(self, session_id, prompt, **_):
        pipe, reason = asyncio.subprocess.PIPE, "end_turn"
        script = await asyncio.create_subprocess_exec("sh", SCRIPT, stdin=pipe, stdout=pipe)
        for line in (await script.communicate(prompt[0].text.encode()))[0].decode().splitlines():
            match line.split(" ", 1):
                case ["ASK", command]:
                    await self.ask(session_id, command)
                case ["COST", amount]:
                    cost = schema.Cost(amount=float(amount), currency="USD")
                    used = schema.UsageUpdate(
                        session_update="usage_update", used=1, size=9, cost=cost
                    )
                    await self.client.session_update(session_id, used)
                case ["STOP", given]:
                    reason = given
                case ["WAIT"]:
                    record("waiting")
                    await self.cancelled.wait()
                case ["DIE"]:
                    os._exit(3)
                case ["NONSENSE"]:
                    os.write(1, b"{nonsense\n")
                    await self.cancelled.wait()
                case _:
                    await self.say(session_id, line)
        return schema.PromptResponse(stop_reason=reason)

    async def say(self, session_id, words):
        content = schema.TextContentBlock(type="text", text=words)
        chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)
        await self.client.session_update(session_id, chunk)

    async def ask(self, session_id, command):
        call = schema.ToolCallUpdate(
            tool_call_id=str(uuid.uuid4()), kind="execute", raw_input={"command": command}
        )
        options = [schema.PermissionOption(option_id=k, name=k, kind=k) for k in KINDS]
        answer = await self.client.request_permission(session_id, call, options)
        record(answer.outcome.option_id)


asyncio.run(run_agent(Agent()))
