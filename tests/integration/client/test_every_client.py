"""What all four clients do alike: async and blocking, through the broker and local."""

import asyncio
import dataclasses
import datetime
import enum
import uuid

import pytest
from pydantic import BaseModel, Field

from ibex_formatter import (
    FormatRequest,
    Message,
    PackedMemories,
    Problem,
    ScoredMemory,
    ToolCall,
    ToolResult,
)
from ibex_formatter.client import BlockingFormatterClient, FormatterClient, RequestRefusedError
from tests.support.replies import NOTICE, block, compact_block
from tests.support.stage import CONTENT, NONCE, context, request


@pytest.fixture(params=["async", "async local", "blocking", "blocking local"])
def ask(request, served):
    kind = FormatterClient if "async" in request.param else BlockingFormatterClient
    is_local = "local" in request.param
    client = kind.local() if is_local else kind(served.broker.url, queue=served.queue, timeout=120)
    if kind is BlockingFormatterClient:
        with client:
            yield client.format
        return
    with asyncio.Runner() as runner:
        if not is_local:
            runner.run(client.open())
        yield lambda *given, **options: runner.run(client.format(*given, **options))
        runner.run(client.close())


def test_a_reply_is_typed_and_its_repr_holds_no_secret(ask):
    reply = ask(request(tools=["\ud83d"], options={"manifest": True}))
    assert reply.assembled_context == f"{context()}\n\n\ufffd"
    assert (reply.warnings[0].code, reply.manifest.sections[1].name) == ("broken_unicode", "tools")
    assert not any(secret in repr(reply) for secret in (reply.nonce, CONTENT))


def test_an_error_reply_is_raised(ask):
    with pytest.raises(RequestRefusedError) as raised:
        ask({"tools": 1, "metadata": {"n": 1}}, request_id="turn-7")
    assert (raised.value.code, raised.value.metadata) == ("invalid_request", {"n": 1})
    assert raised.value.details == (Problem("tools", "must be a list"),)
    assert raised.value.correlation_id.startswith("turn-7.")
    with pytest.raises(RequestRefusedError, match="too_large"):
        ask({"directive": "x" * 2**24})


def test_correlation_ids_start_with_the_request_id_and_differ(ask):
    ids = {ask({}, request_id=7).correlation_id for _ in range(3)}
    assert [name.split(".")[0] for name in ids] == ["7"] * 3


def test_sections_and_the_notice(ask):
    asked = {
        "directive": "Réponds.",
        "memories": [{"id": "m", "category": "factual", "content": "é"}],
        "nonce": "N",
    }
    reply = ask(asked | {"options": {"manifest": True}})
    assert (reply.notice, reply.section("directive")) == (NOTICE, f"Réponds.\n{NOTICE}")
    assert (reply.section("memories"), reply.section("history")) == (block(content="é"), "")
    assert ask({"options": {"manifest": True}}).notice == ""
    with pytest.raises(ValueError, match="manifest"):
        ask(asked).section("memories")


def test_the_librarys_own_request(ask):
    turns = [
        Message("assistant", ["On it.", ToolCall("pay", '{"n":1}', "c1")], speaker="Ann"),
        Message("tool", [ToolResult("declined", "c1", failed=True)]),
    ]
    packed = PackedMemories([ScoredMemory("m", "factual", "x")])
    reply = ask(FormatRequest("", turns, packed, [{"name": "pay"}], "N", manifest=True))
    assert reply.assembled_context == (
        f'{NOTICE}\n\nassistant: [name=Ann] On it.\n[tool_call id=c1 name=pay] {{"n":1}}\n'
        f'tool: [tool_result id=c1 error] declined\n\n{block()}\n\n{{"name":"pay"}}'
    )


def test_the_librarys_request_carries_its_options(ask):
    turns = [Message("tool", [ToolResult("a", name=name)]) for name in ("read", "fetch")]
    options = {"compact": True, "wrap_tool_results": True, "trusted_tools": {"read"}}
    reply = ask(FormatRequest(None, turns, nonce="N", **options))
    markers = "tool: [tool_result name=read] a\ntool: [tool_result name=fetch]\n"
    assert reply.assembled_context.endswith(markers + compact_block('"a"'))


class Role(enum.Enum):
    USER = "user"


@dataclasses.dataclass
class Turn:
    role: Role
    content: str


class McpTool(BaseModel):
    name: str
    input_schema: dict = Field(alias="inputSchema")


def test_python_values_are_written_as_json(ask):
    metadata = {"id": uuid.UUID(int=1), "day": datetime.date(2026, 1, 2), "tags": {"b", "a"}}
    tool = McpTool(name="t", inputSchema={})
    reply = ask(
        {"messages": (Turn(Role.USER, "Hi") for _ in "1"), "tools": [tool], "metadata": metadata}
    )
    assert reply.assembled_context == 'user: Hi\n\n{"name":"t","inputSchema":{}}'
    assert reply.metadata == {"id": str(uuid.UUID(int=1)), "day": "2026-01-02", "tags": ["a", "b"]}


@dataclasses.dataclass
class Box:
    inside: object


class Model(BaseModel):
    inside: object


class Chain(BaseModel):
    inside: "Chain | None"


WRAPPERS = {
    "lists": lambda inside: [inside],
    "dicts": lambda inside: {"inside": inside},
    "dataclasses": Box,
    "models": lambda inside: Model(inside=inside),
    "typed models": lambda inside: Chain(inside=inside),
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_any_depth_over_the_limit_gets_the_same_refusal(ask, wrap):
    def refusal(depth, around=lambda value: value):
        value = None
        for _ in range(depth):
            value = wrap(value)
        with pytest.raises(RequestRefusedError, match="too_large") as raised:
            ask({"metadata": {"deep": around(value)}}, request_id="turn-7")
        error = raised.value
        return str(error), error.details, error.metadata, error.correlation_id.split(".")[0]

    expected = refusal(100)
    assert [refusal(depth) for depth in (300, 600, 2000)] == [expected] * 3
    assert refusal(2000, WRAPPERS["models"]) == expected


class FunctionTool(BaseModel):
    func: object = len


@pytest.mark.parametrize(
    ("given", "options", "error", "words"),
    [
        ({"tools": [FunctionTool()]}, {}, TypeError, r"tools\[0\].func .* pass its JSON schema"),
        ({"memories": [object()]}, {}, TypeError, r"memories\[0\] .* no JSON form"),
        ({"directive": b"x"}, {}, TypeError, "decode it"),
        ("{}", {}, TypeError, "a mapping or a FormatRequest"),
        ({}, {"trace_context": {"traceparent": object()}}, TypeError, "trace_context"),
        ({}, {"request_id": "x" * 201}, ValueError, "request_id"),
        ([{"role": "user", "content": "Hi"}], {}, TypeError, "a mapping .* not a list"),
        ({}, {"timeout": "5"}, TypeError, "timeout must be a number"),
        ({}, {"timeout": 0}, ValueError, "timeout"),
    ],
)
def test_a_bad_argument_is_refused_at_once_and_spoils_no_later_call(
    ask, given, options, error, words
):
    with pytest.raises(error, match=words):
        ask(given, **options)
    assert ask(request()).assembled_context == context()


def test_a_view_returns_the_callers_own_objects(ask):
    """The stage also fails this test if any of it reaches the worker's log."""
    history = [Message("tool", [ToolResult(CONTENT, "c")]), Message("assistant", CONTENT)]
    fields = {"directive": CONTENT, "messages": history, "nonce": NONCE, "options": {"view": True}}
    view = ask(fields).view
    assert view.system == f"{CONTENT}\n\n{view.notice}"
    assert view.messages[0].content[0].content == f'"{CONTENT}"'
    assert view.messages[1] is history[1]
