import asyncio
import os
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from ibex_formatter import FormatRequest, Message, ToolResult
from ibex_formatter.client import BlockingFormatterClient, FormatterClient

URL = os.environ["IBEX_CONTEXT_FORMATTER_AMQP_URL"]


class SdkModel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True)


class ToolMessage(SdkModel):
    type: str = "tool"
    content: str
    tool_call_id: str = "c1"
    artifact: Any = None


class Part(SdkModel):
    function_response: dict
    thought_signature: bytes


@dataclass(frozen=True)
class Turn:
    role: str
    content: Any


ARTIFACT, IMAGE = object(), {"type": "image"}
HISTORY = [
    Turn("assistant", "Looking."),
    ToolMessage(content="Free at 8.", artifact=ARTIFACT),
    {"parts": (Part(functionResponse={"response": {"a": "[INST]"}}, thoughtSignature=b"\xff"),)},
    Message("tool", [ToolResult("Sold out.", "c2", failed=True)]),
    Turn("user", [IMAGE, "Which seat?"]),
]
CHAT = {
    "directive": "Be brief.",
    "messages": HISTORY,
    "memories": ["Aisle"],
    "nonce": "demo",
    "options": {"chat": True},
}
LIBRARY_REQUEST = FormatRequest(
    recent_messages=[Message("tool", [ToolResult("a", name=name) for name in ("read", "fetch")])],
    nonce="demo",
    compact=True,
    wrap_tool_results=True,
    trusted_tools={"read"},
)


def seen_through(format_):
    given = repr(HISTORY)
    reply = format_(CHAT)
    assert repr(HISTORY) == given
    assert list(map(type, reply.chat.messages)) == list(map(type, HISTORY))
    answer, result, data, failure, question = reply.chat.messages
    assert answer is HISTORY[0]
    assert result.artifact is ARTIFACT
    assert question.content[0] is IMAGE

    seen = [reply.chat.system[:52], repr(reply.assembled_context), reply.memories_included]
    seen += [result.content, data, failure.content[0].content, failure.content[0].failed]
    plain = format_(LIBRARY_REQUEST)
    return [*seen, question.content[1], plain.chat, plain.assembled_context.partition("\n\n")[2]]


expected = seen_through(BlockingFormatterClient.local().format)
print(*expected, sep="\n")

with BlockingFormatterClient(URL, timeout=30, app_id="booking") as blocking:
    assert seen_through(blocking.format) == expected

with asyncio.Runner() as runner:

    def waiting_for(client):
        return lambda request: runner.run(client.format(request))

    opened = FormatterClient(URL, timeout=30, app_id="booking")
    runner.run(opened.open())
    assert seen_through(waiting_for(opened)) == expected
    runner.run(opened.close())
    assert seen_through(waiting_for(FormatterClient.local())) == expected
