"""Items of every format, by what a view must do with their TEXT."""

from tests.support.formats import TEXT

_PART = {"type": "text", "text": TEXT}
_IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
_DATA = {"rows": [{TEXT: TEXT, "n": 1.5}, None]}
_VERCEL = {"toolCallId": "c", "toolName": "f"}
_RESOURCE = {"type": "resource", "resource": {"uri": "a:b", "text": TEXT}}


def _anthropic(content):
    result = {"type": "tool_result", "tool_use_id": "c", "content": content}
    return {"role": "user", "content": [result]}


def _bedrock(*content):
    return {"role": "user", "content": [{"toolResult": {"toolUseId": "c", "content": content}}]}


def _vercel(kind, value, role="tool", **more):
    output = {"type": kind, "value": value}
    return {"role": role, "content": [{"type": "tool-result", "output": output, **_VERCEL, **more}]}


def _vercel_ui(**fields):
    part = {"type": "tool-f", "state": "output-available", "toolCallId": "c", "input": {}}
    return {"role": "assistant", "parts": [part | fields]}


def _pydantic_ai(part_kind, content, kind="request", **more):
    return {"kind": kind, "parts": [{"part_kind": part_kind, "content": content, **more}]}


def _langchain(kind, **fields):
    message = {"type": kind, **fields}
    name = f"{kind.title()}Message"
    return [
        message,
        {"type": kind, "data": message},
        {"lc": 1, "type": "constructor", "id": [name], "kwargs": fields},
    ]


TEXT_RESULTS = [
    {"role": "tool", "tool_call_id": "c", "content": TEXT},
    {"role": "tool", "toolCallId": "c", "content": [_PART, _IMAGE, TEXT]},
    {"role": "tool", "content": TEXT},
    {"role": " Function", "name": "f", "content": _PART},
    {"role": "tool", "tool_call_id": "c", "content": {"content": [_PART, _RESOURCE]}},
    _anthropic(TEXT),
    _anthropic([_PART | {"citations": [{}]}, _PART, _IMAGE]),
    _anthropic([{"type": "tool_result", "content": TEXT}]),
    {"type": "function_call_output", "call_id": "c", "output": TEXT},
    {"type": "custom_tool_call_output", "output": [{"type": "input_text", "text": TEXT}]},
    {"type": "function_call_result", "callId": "c", "output": _PART},
    {"type": "apply_patch_call_output", "call_id": "c", "error": TEXT},
    {"type": "function_result", "call_id": "c", "result": TEXT},
    {"type": "function_result", "call_id": "c", "result": [_PART, _IMAGE]},
    {"role": "tool", "tool_name": "f", "content": TEXT, "images": ["AAAA"]},
    _vercel_ui(state="output-error", output=TEXT, errorText=TEXT),
    _bedrock({"text": TEXT}, {"image": {"format": "png"}}),
    _bedrock({"text": TEXT, "image": {"format": "png"}}),
    _anthropic([{"type": "web_search_tool_result", "content": TEXT}]),
    *_langchain("tool", tool_call_id="c", content=TEXT),
    *_langchain("tool", tool_call_id="c", content=[{"type": "text-plain", "text": TEXT}]),
    _vercel("text", TEXT),
    _vercel("error-text", TEXT),
    _vercel("content", [_PART, {"type": "media", "data": "AAAA"}]),
    _vercel_ui(output=TEXT),
    _vercel_ui(state="output-error", errorText=TEXT),
    {
        "role": "assistant",
        "parts": [
            {
                "type": "tool-invocation",
                "toolInvocation": {"state": "result", "result": TEXT, **_VERCEL},
            }
        ],
    },
    _pydantic_ai("tool-return", TEXT, tool_name="f"),
    _pydantic_ai("tool-return", [TEXT, {"kind": "binary", "data": "AAAA"}], tool_name="f"),
    _pydantic_ai("retry-prompt", TEXT, tool_name="f"),
]

DATA_RESULTS = [
    {"role": "tool", "tool_call_id": "c", "content": _DATA},
    {"role": "tool", "content": {"content": [], "structuredContent": _DATA}},
    {"role": "tool", "content": [_IMAGE, _DATA]},
    {"parts": [{"functionResponse": {"name": "f", "response": _DATA}}]},
    {"parts": [{"function_response": {"name": "f", "response": {"content": [_PART]}}}]},
    {"type": "function_result", "call_id": "c", "result": _DATA},
    _bedrock({"json": _DATA}),
    _vercel("content", [{"type": "file", "data": {"type": "text", "text": TEXT}}]),
    _pydantic_ai("tool-return", {"kind": "image-url", "url": TEXT}, tool_name="f"),
    _vercel("json", _DATA),
    _vercel("error-json", [TEXT]),
    _vercel("json", TEXT),
    _bedrock({"json": TEXT}),
    _vercel_ui(output=_DATA),
    _pydantic_ai("tool-return", _DATA, tool_name="f"),
]

PARSED_RESULTS = [
    {"type": "shell_call_output", "call_id": "c", "output": [{"stdout": TEXT}]},
    _anthropic([{"type": "document", "source": {"type": "text", "data": TEXT}}]),
    _anthropic([{"type": "search_result", "title": TEXT, "source": TEXT, "content": [_PART]}]),
    _bedrock({"document": {"source": {"text": TEXT}}}),
]

USER_TURNS = [
    {"role": "user", "content": TEXT},
    {"role": "user", "name": "Mina", "content": [_IMAGE, _PART, "more"]},
    {
        "role": "user",
        "content": [{"type": "document", "source": {"type": "text", "data": "a"}}, _PART],
    },
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": TEXT}]},
    {"parts": [{"text": TEXT}]},
    {"role": "user", "parts": [_PART]},
    {"role": "user", "content": [{"text": TEXT}, {"cachePoint": {"type": "default"}}]},
    {"role": "user", "content": [{"guardContent": {"text": {"text": TEXT}}}]},
    {"type": "user_input", "content": [_PART]},
    {"role": "assistant", "parts": ["a", {"type": "steering-message", "parts": [_PART]}]},
    *_langchain("human", content=TEXT),
    _pydantic_ai("user-prompt", TEXT),
    _pydantic_ai("user-prompt", [{"kind": "image-url", "url": "a"}, TEXT]),
    _pydantic_ai("user-prompt", [{"kind": "text-content", "content": TEXT}]),
]

_FETCHED = {"encrypted_content": "AAAA", "text": TEXT}
_SERVER_CALL = {"toolUse": {"toolUseId": "c", "name": "f", "type": "server_tool_use"}}
NEVER_CHANGED = [
    {"role": "system", "content": TEXT},
    {"role": "developer", "content": [_PART]},
    {"role": "assistant", "content": TEXT, "reasoning": TEXT},
    {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": TEXT}}]},
    *[
        {"role": "assistant", "content": parts}
        for parts in (
            [{"type": "thinking", "thinking": TEXT, "signature": "s"}, _PART],
            [{"type": "web_fetch_tool_result", "tool_use_id": "c", "content": _FETCHED}],
            [{"type": "mcp_tool_result", "tool_use_id": "c", "content": [_PART]}],
            [{"type": "server_tool_result", "output": _FETCHED}],
            [_SERVER_CALL, *_bedrock({"text": TEXT})["content"]],
            [
                {"type": "tool-call", "providerExecuted": True, **_VERCEL},
                *_vercel("json", _FETCHED)["content"],
            ],
        )
    ],
    {"role": "model", "parts": [{"codeExecutionResult": {"output": TEXT}}]},
    {"role": "model", "parts": [{"toolResponse": {"toolType": "t", "response": _FETCHED}}]},
    {"type": "model_output", "content": [_PART]},
    {"type": "agent_message", "content": [_PART]},
    {"type": "url_context_result", "call_id": "c", "result": [_FETCHED]},
    _pydantic_ai("tool-return", TEXT, tool_name="f", outcome="denied"),
    {"type": "clock_call_output", "call_id": "c", "output": TEXT},
    {"type": "program_output", "call_id": "c", "result": TEXT},
    {
        "type": "shell_call",
        "call_id": "s",
        "action": TEXT,
        "environment": {"type": "container_auto"},
    },
    {"type": "shell_call_output", "call_id": "s", "output": [{"stdout": TEXT}]},
    {"type": "mcp_call", "id": "c", "name": "f", "arguments": TEXT, "output": TEXT},
    {"type": "file_search_call", "id": "c", "results": [_FETCHED], "other": _FETCHED},
    {"type": "tool_search_output", "execution": "server", "tools": [_FETCHED]},
    {"type": "reasoning", "summary": [_PART], "encrypted_content": "AAAA"},
    _vercel_ui(output=TEXT, providerExecuted=True),
    _vercel_ui(state="output-denied", approval={"approved": False, "reason": TEXT}),
    _pydantic_ai("builtin-tool-return", _FETCHED, kind="response", tool_name="f"),
    _pydantic_ai("system-prompt", TEXT),
]


def filled(value, text):
    if isinstance(value, dict):
        return {filled(key, text): filled(member, text) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [filled(item, text) for item in value]
    return text if value == TEXT else value


def where_text_was(sample, returned):
    """What stands in `returned` for each TEXT in `sample`. All else must be as it was."""
    if isinstance(sample, dict):
        assert isinstance(returned, dict)
        return where_text_was([*map(list, sample.items())], [*map(list, returned.items())])
    if isinstance(sample, list | tuple):
        pairs = zip(sample, returned, strict=True)
        return [text for pair in pairs for text in where_text_was(*pair)]
    assert sample in (TEXT, returned)
    return [returned] if sample == TEXT else []
