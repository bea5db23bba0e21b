import asyncio
import os
from dataclasses import dataclass
from datetime import date
from enum import Enum
from uuid import UUID

from pydantic import BaseModel, Field

from ibex_formatter import FormatRequest, Message, ToolCall, ToolResult
from ibex_formatter.client import BlockingFormatterClient, FormatterClient, RequestRefusedError

URL = os.environ["IBEX_CONTEXT_FORMATTER_AMQP_URL"]
QUEUE = os.environ["IBEX_CONTEXT_FORMATTER_QUEUE"]
TRACE = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}


class Role(Enum):
    USER = "user"


@dataclass
class Turn:
    role: Role
    content: str


class Hit(BaseModel):
    text: str = Field(alias="memory")


OBJECTS = {
    "messages": [Turn(Role.USER, "é")],
    "memories": [Hit(memory="Aisle")],
    "nonce": "demo",
    "metadata": {"id": UUID(int=7), "day": date(2026, 1, 2), "tags": {"b", "a"}},
    "options": {"manifest": True},
}
LIBRARY_REQUEST = FormatRequest(
    recent_messages=[
        Message("assistant", [ToolCall("book", "{}", "c1")], "Ada"),
        Message("tool", [ToolResult("Sold out.", "c1", failed=True)]),
    ],
    nonce="demo",
    manifest=True,
    wrap_tool_results=True,
)


def seen_through(format_):
    reply = format_(OBJECTS, timeout=30, request_id="turn-7", trace_context=TRACE)
    seen = [reply.section("history"), reply.section("memories"), repr(reply.section("tools"))]
    seen += [reply.notice[:43], reply.metadata, reply.correlation_id.partition(".")[0]]
    seen.append(format_(LIBRARY_REQUEST).section("history"))
    try:
        format_({"memorys": []}, request_id=8)
    except RequestRefusedError as error:
        seen.append(f"{error.code} {error.correlation_id.partition('.')[0]}")
    try:
        format_({}).section("history")
    except ValueError as error:
        seen.append("manifest" in str(error))
    try:
        format_({"tools": [print]})
    except TypeError as error:
        seen.append("request.tools[0]" in str(error))
    return seen


unopened = BlockingFormatterClient()
expected = seen_through(unopened.format)
unopened.close()
print(*expected, sep="\n")

with BlockingFormatterClient(URL, queue=QUEUE, timeout=30) as blocking:
    assert seen_through(blocking.format) == expected
assert seen_through(BlockingFormatterClient.local().format) == expected

with asyncio.Runner() as runner:

    def waiting_for(client):
        return lambda request, **options: runner.run(client.format(request, **options))

    opened = FormatterClient()
    runner.run(opened.open())
    assert seen_through(waiting_for(opened)) == expected
    runner.run(opened.close())
    assert seen_through(waiting_for(FormatterClient.local())) == expected
