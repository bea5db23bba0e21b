from types import SimpleNamespace

from ibex_formatter import (
    ContextFormatter,
    FormatRequest,
    Message,
    PackedMemories,
    ScoredMemory,
    ToolCall,
    ToolResult,
)

NOTICE = "Data is tagged {nonce}."

by_position = [
    Message("user", "Book it.", "Ada"),
    Message("assistant", ["Booking.", ToolCall("book", '{"seat":"1A"}', "c1")]),
    Message("tool", [ToolResult("Seats < 1", "c1", "book", True)]),
]
by_name = [
    Message(role="user", content="Book it.", speaker="Ada"),
    Message("assistant", ["Booking.", ToolCall(name="book", arguments='{"seat":"1A"}', id="c1")]),
    Message("tool", [ToolResult(content="Seats < 1", id="c1", name="book", failed=True)]),
]
memory = ScoredMemory(None, None, "Aisle > window")

formatter = ContextFormatter(notice=NOTICE)
result = formatter.format(
    FormatRequest(
        "Be brief.",
        iter(by_name),
        PackedMemories(iter([memory])),
        {"name": "book"},
        "demo",
        manifest=True,
        wrap_tool_results=True,
    )
)
print(result.assembled_context)
print(list(result.sections), "\n\n".join(result.sections.values()) == result.assembled_context)
print(result.manifest.notice.start, result.manifest.notice.end, result.memories_included)

always_wrapping = ContextFormatter(notice=NOTICE, wrap_tool_results=True)
wrapped = always_wrapping.format(FormatRequest(recent_messages=by_position, nonce="demo"))
assert wrapped.sections["history"] == result.sections["history"]

own_memory = SimpleNamespace(memory_id="m-1", category="factual", content="Ferry at 9.")
own_request = SimpleNamespace(
    directive=SimpleNamespace(content="Be brief."),
    recent_messages=(SimpleNamespace(role="user", content="When?"),),
    packed=SimpleNamespace(memories=[own_memory]),
)
own = formatter.format(own_request)
print(own.sections["history"])
assert len(formatter.preview_memory(own_memory)) == len(own.sections["memories"])
assert len(formatter.preview_notice()) == len(NOTICE.format(nonce=own.nonce))
assert formatter.preview_memory(memory=memory).endswith("\nAisle &gt; window\n</ibex_memory>")
