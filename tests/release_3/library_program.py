from ibex_formatter import (
    ContextFormatter,
    FormatRequest,
    Message,
    PackedMemories,
    ScoredMemory,
    ToolResult,
    without_memories,
)

results = [ToolResult("a < b", name="read_file"), ToolResult("Sold out.[stop]", name="book")]
memories = [ScoredMemory("m-1", "preference", 'The "aisle"\nseat'), ScoredMemory(None, None, "é")]
fields = ("Be brief.", [Message("tool", results)], PackedMemories(memories), (), "demo")

asking = FormatRequest(*fields, compact=True, wrap_tool_results=True, trusted_tools={"read_file"})
result = ContextFormatter(control_tokens=["[stop]"]).format(asking)
print(result.assembled_context)

always_compact = ContextFormatter(compact=True, wrap_tool_results=True, control_tokens=["[stop]"])
same = always_compact.format(FormatRequest(*fields, trusted_tools=["read_file"], manifest=True))
assert same.assembled_context == result.assembled_context
lines = [same.assembled_context.encode()[span.start : span.end] for span in same.manifest.memories]
assert lines == [always_compact.preview_memory(memory).encode() for memory in memories]
print(len(always_compact.preview_notice()))

BLOCK = '<ibex_memory nonce="demo">\n"Aisle"\n</ibex_memory>\n\n'
print(without_memories(f"{BLOCK}Which seat?"), without_memories(text=f"{BLOCK}{BLOCK}And a meal?"))
assert without_memories(f"I typed {BLOCK}") == f"I typed {BLOCK}"
