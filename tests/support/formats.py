"""A sample of every format, with TEXT in each field that bears text."""

TEXT = "TEXT"
_PART = {"type": "text", "text": TEXT}
_OBJECT = {"q": TEXT}
_VERCEL = {"toolCallId": "c", "toolName": "f"}
_MCP = {"content": [{"type": "resource", "resource": {"text": TEXT}}], "structuredContent": _OBJECT}

_PARTS = [
    TEXT,
    _PART,
    _PART | {"citations": [{}]},
    {"type": "refusal", "refusal": TEXT},
    {"type": "thinking", "thinking": TEXT},
    {"type": "tool_use", "id": "c", "name": TEXT, "input": _OBJECT},
    {"type": "tool_result", "tool_use_id": "c", "content": [_PART]},
    {"type": "tool_result", "tool_use_id": "c", "content": _MCP},
    {"type": "mcp_tool_use", "id": "c", "name": "f", "input": _OBJECT},
    {"type": "web_fetch_tool_result", "tool_use_id": "c", "content": _OBJECT},
    {"type": "document", "source": {"type": "text", "data": TEXT}},
    {"type": "search_result", "content": [_PART]},
    {"type": "compaction", "content": TEXT},
    {"type": "text-plain", "text": TEXT},
    {"type": "server_tool_result", "tool_call_id": "c", "output": _OBJECT},
    {"type": "tool-call", "input": _OBJECT, **_VERCEL},
    {"type": "tool-result", "output": {"type": "error-json", "value": _OBJECT}, **_VERCEL},
    {"type": "tool-f", "state": "output-error", "rawInput": TEXT, "errorText": TEXT, **_VERCEL},
    {"type": "tool-f", "state": "output-available", "input": TEXT, "output": _OBJECT, **_VERCEL},
    {"text": TEXT},
    {"text": TEXT, "thought": True},
    {"json": _OBJECT},
    {"functionCall": {"name": "f", "args": _OBJECT}},
    {"function_response": {"name": "f", "response": _OBJECT}},
    {"toolCall": {"toolType": "t", "args": _OBJECT}},
    {"toolResponse": {"toolType": "t", "response": _OBJECT}},
    {"executableCode": {"code": TEXT}},
    {"codeExecutionResult": {"output": TEXT}},
    {"toolUse": {"toolUseId": "c", "name": "f", "input": _OBJECT}},
    {"toolResult": {"toolUseId": "c", "content": [{"text": TEXT}]}},
    {"document": {"source": {"text": TEXT}}},
    {"guardContent": {"text": {"text": TEXT}}},
    {"citationsContent": {"content": [{"text": TEXT}]}},
]
_LANGCHAIN = {
    "type": "ai",
    "content": TEXT,
    "tool_calls": [{"name": "f", "args": _OBJECT}],
    "invalid_tool_calls": [{"name": "f", "args": TEXT}],
    "additional_kwargs": {"reasoning_content": TEXT},
}
_PYDANTIC_AI = [
    *[{"part_kind": kind, "content": TEXT} for kind in ("system-prompt", "text", "thinking")],
    {"part_kind": "user-prompt", "content": [TEXT, {"kind": "text-content", "content": TEXT}]},
    {"part_kind": "tool-call", "tool_name": "f", "args": _OBJECT},
    {"part_kind": "tool-return", "tool_name": "f", "content": _OBJECT},
    {"part_kind": "retry-prompt", "tool_name": "f", "content": TEXT},
]

ITEMS = [
    {"role": "user", "name": TEXT, "content": TEXT, "reasoning": TEXT, "parts": [_PART]},
    {"role": "assistant", "refusal": TEXT, "function_call": {"name": "f", "arguments": TEXT}},
    {
        "role": "assistant",
        "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": TEXT}}],
    },
    {"role": "assistant", "tool_calls": [{"custom": {"name": "f", "input": TEXT}}]},
    {"role": "tool", "tool_call_id": "c", "content": TEXT},
    {"role": "tool", "tool_call_id": "c", **_MCP},
    *[{"role": "user", key: [part]} for key in ("content", "parts") for part in _PARTS],
    {"type": "function_call", "call_id": "c", "name": "f", "arguments": TEXT},
    {"type": "function_call_output", "call_id": "c", "output": TEXT},
    {"type": "shell_call", "call_id": "c", "action": _OBJECT},
    {"type": "file_search_call", "id": "c", "queries": [TEXT], "results": [_OBJECT]},
    {"type": "mcp_call", "id": "c", "name": "f", "arguments": TEXT, "output": TEXT, "error": TEXT},
    {"type": "reasoning", "summary": [_PART]},
    {"type": "mcp_approval_request", "id": "c", "name": "f", "arguments": TEXT},
    {"type": "mcp_approval_response", "approval_request_id": "c", "approve": False, "reason": TEXT},
    *[
        {"type": kind, "content": [_PART]}
        for kind in ("user_input", "model_output", "agent_message")
    ],
    *[{"type": f"{kind}_result", "call_id": "c", "result": TEXT} for kind in ("function", "other")],
    {"role": "assistant", "parts": [_PART, {"type": "steering-message", "parts": [_PART]}]},
    _LANGCHAIN,
    {"type": "ai", "data": _LANGCHAIN},
    {"lc": 1, "type": "constructor", "id": ["AIMessage"], "kwargs": _LANGCHAIN},
    *[{"kind": kind, "parts": [part]} for kind in ("request", "response") for part in _PYDANTIC_AI],
    {"kind": "request", "instructions": TEXT, "parts": []},
]
