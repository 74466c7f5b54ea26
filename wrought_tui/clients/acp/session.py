"""Our side of one turn: the handshake, the session, the prompt and the agent's requests.

It does no input or output, so that a worker needs no event loop or thread beside its forks.
"""

import json
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress

from acp import AGENT_METHODS, CLIENT_METHODS, PROTOCOL_VERSION, RequestError, schema
from pydantic import BaseModel

from wrought_tui import __version__
from wrought_tui.clients.acp.permissions import Rights
from wrought_tui.clients.acp.steps import Meter, Steps
from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.driver import Ending, Outcome, TurnRequest, classify_failure
from wrought_tui.clients.fields import Fields, join_strings, rows, table, text
from wrought_tui.task.spec import Usage

_Calls = Generator[tuple[str, BaseModel | Fields], Fields, None]
"""Yields a method with its parameters, and gets the result, or has the error raised."""

# Gemini CLI gives a failed request's HTTP status as the code.
_ENDINGS: dict[int, Ending] = {
    RequestError.auth_required().code: "login",
    RequestError.quota_exceeded().code: "limit",
    401: "login",
    429: "limit",
}
_CUT_SHORT = {
    "max_tokens": "The agent stopped at its limit of tokens.",
    "max_turn_requests": "The agent stopped at its limit of steps.",
    "refusal": "The model refused to go on.",
}


class _Failed(Exception):
    def __init__(self, ending: Ending, cause: str) -> None:
        self.outcome = Outcome(ending, cause)


class Session:
    def __init__(
        self, request: TurnRequest, prompt: str, rights: Rights, write: Callable[[bytes], None]
    ) -> None:
        self._request, self._rights, self._write = request, rights, write
        self.steps, self._meter = Steps(), Meter()
        self.conversation = ""
        """Stays empty if the agent could not take it up again."""
        self.is_greeted = self.is_prompted = False
        self.outcome: Outcome | None = None
        self._id = ""
        self._is_cancelled = False
        self._stop_reason = ""
        self._number = 0
        self._calls = self._converse(prompt)
        self._call(*next(self._calls))

    def read_message(self, message: Fields) -> Iterator[AgentEvent]:
        method, params = message.get("method"), table(message, "params")
        if method == CLIENT_METHODS["session_update"]:
            # What comes before our prompt is history, played back.
            if self.is_prompted and params.get("sessionId") == self._id:
                update = table(params, "update")
                if update.get("sessionUpdate") == "usage_update":
                    self._meter.read_update(update)
                elif not self.outcome:
                    yield from self.steps.read_update(update)
        elif method == CLIENT_METHODS["session_request_permission"]:
            yield from self._answer(message.get("id"), params)
        elif method is None and self._is_answer(message) and not self.outcome:
            self._advance(message)
            yield from self.steps.flush()
            if note := _CUT_SHORT.get(self._stop_reason):
                yield AgentEvent("note", note)
        elif method is not None and "id" in message:  # We offer no files and no terminal.
            error = RequestError.method_not_found(str(method)).to_error_obj()
            self._send(id=message["id"], error=error)

    def cancel(self) -> None:
        self._is_cancelled = True
        params = schema.CancelNotification(session_id=self._id)
        self._send(method=AGENT_METHODS["session_cancel"], params=params)

    def add_usage(self, before: Usage) -> Usage:
        return self._meter.add_to(before, is_resumed=bool(self._request.conversation))

    def _converse(self, prompt: str) -> _Calls:
        us = schema.Implementation(name="wrought-tui", version=__version__)
        hello = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": {}, "clientInfo": us}
        agent = yield AGENT_METHODS["initialize"], hello
        self.is_greeted = True
        if (version := agent.get("protocolVersion")) != PROTOCOL_VERSION:
            raise _Failed("crash", f"it speaks ACP version {version}, not {PROTOCOL_VERSION}")
        able = table(agent, "agentCapabilities")
        can_resume = table(able, "sessionCapabilities").get("resume") is not None
        can_load = can_resume or able.get("loadSession") is True
        place = {"cwd": str(self._rights.folder), "mcpServers": []}
        if known := self._request.conversation:
            if not can_load:
                raise _Failed("lost", "it can't load a session")
            method = AGENT_METHODS["session_resume" if can_resume else "session_load"]
            try:
                opened = yield method, {"sessionId": known, **place}
            except RequestError as error:
                ending, cause, *_ = _classify(error)
                raise _Failed("lost" if ending == "crash" else ending, cause) from None
        else:
            opened = yield AGENT_METHODS["session_new"], place
        self._id = known or text(opened, "sessionId")
        if not self._id:
            raise _Failed("crash", "it named no session")
        yield from self._choose_model(opened)
        self.conversation, self.is_prompted = self._id * can_load, True
        said = {
            "sessionId": self._id,
            "prompt": [schema.TextContentBlock(type="text", text=prompt)],
        }
        ended = yield AGENT_METHODS["session_prompt"], said
        self._meter.turn_tokens = table(ended, "usage")
        self._stop_reason = text(ended, "stopReason")
        if self._is_cancelled:  # Whatever reason it gives, its work is unfinished.
            raise _Failed("crash", "it was cancelled")
        if self._stop_reason == "max_tokens" and not self.steps.has_any:
            raise _Failed("full", "it was out of tokens before its first step")
        # Some agents give up their turn at a denial.
        gave_up = self._stop_reason == "cancelled" and self.steps.has_denials
        if not (gave_up or self._stop_reason in ("end_turn", *_CUT_SHORT)):
            raise _Failed("crash", f"its turn ended with the reason {self._stop_reason!r}")

    def _choose_model(self, opened: Fields) -> _Calls:
        launch = self._request.launch
        if not launch.model or "WROUGHT_MODEL" in launch.acp:
            return
        options = [one for one in rows(opened, "configOptions") if one.get("category") == "model"]
        if options:
            choice = schema.SetSessionConfigOptionSelectRequest(
                session_id=self._id, config_id=text(options[0], "id"), value=launch.model
            )
            yield AGENT_METHODS["session_set_config_option"], choice
        elif table(opened, "models"):  # An earlier draft of the protocol, which Gemini CLI follows.
            yield "session/set_model", {"sessionId": self._id, "modelId": launch.model}
        else:
            raise _Failed("crash", "it offers no choice of model. Use --agent-arg, not --model")

    def _is_answer(self, message: Fields) -> bool:
        """An agent that can't read a request doesn't know its number."""
        number = message.get("id")
        return number == self._number or (number is None and bool(message.get("error")))

    def _advance(self, response: Fields) -> None:
        try:
            if response.get("error"):
                error = table(response, "error") or {"message": text(response, "error")}
                code = error["code"] if isinstance(error.get("code"), int) else 0
                raised = RequestError(code, text(error, "message"), error.get("data"))
                self._call(*self._calls.throw(raised))
            else:
                self._call(*self._calls.send(table(response, "result")))
        except StopIteration:
            self.outcome = Outcome("done")
        except RequestError as failure:
            self.outcome = _classify(failure)
        except _Failed as failure:
            self.outcome = failure.outcome

    def _answer(self, request_id: object, params: Fields) -> Iterator[AgentEvent]:
        """Never choose "always", which would outlast this request, and maybe the task."""
        outcome: BaseModel = schema.DeniedOutcome(outcome="cancelled")
        if self.is_prompted and not (self._is_cancelled or self.outcome):
            call = self.steps.merge(table(params, "toolCall"))
            offers = {text(one, "kind"): text(one, "optionId") for one in rows(params, "options")}
            is_granted = "allow_once" in offers and self._rights.permit(call)
            with suppress(KeyError):
                chosen = offers["allow_once" if is_granted else "reject_once"]
                outcome = schema.AllowedOutcome(outcome="selected", option_id=chosen)
            yield from self.steps.read_request(call, is_granted=is_granted)
        self._send(id=request_id, result={"outcome": outcome})

    def _call(self, method: str, params: BaseModel | Fields) -> None:
        self._number += 1
        self._send(id=self._number, method=method, params=params)

    def _send(self, **message: object) -> None:
        self._write(json.dumps({"jsonrpc": "2.0", **message}, default=_dump).encode() + b"\n")


def _dump(model: BaseModel) -> object:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _classify(error: RequestError) -> Outcome:
    cause = ": ".join(filter(None, (str(error), join_strings(error.data)))) or f"error {error.code}"
    outcome = classify_failure(cause)
    return outcome._replace(ending=_ENDINGS.get(error.code, outcome.ending))
