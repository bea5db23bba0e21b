"""Ordinary turns in each format that a view is tested in."""

from collections.abc import Callable
from typing import NamedTuple


class Format(NamedTuple):
    user: Callable  # from a text
    answer: Callable
    call: Callable  # from an id
    result: Callable  # from an id and a text


def _pydantic_ai(kind, part_kind, **fields):
    return {"kind": kind, "parts": [{"part_kind": part_kind, **fields}]}


def _turn(role, *parts, key="content"):
    return {"role": role, key: list(parts)}


def _vercel(kind, call_id, **fields):
    return {"type": kind, "toolCallId": call_id, "toolName": "look", **fields}


OPENAI = Format(
    lambda text: {"role": "user", "content": text},
    lambda text: {"role": "assistant", "content": text},
    lambda call_id, name="look": {
        "role": "assistant",
        "tool_calls": [{"id": call_id, "function": {"name": name, "arguments": "{}"}}],
    },
    lambda call_id, text: {"role": "tool", "tool_call_id": call_id, "content": text},
)
FORMATS = {
    "openai": OPENAI,
    "responses": Format(
        lambda text: {"type": "message", **_turn("user", {"type": "input_text", "text": text})},
        lambda text: {
            "type": "message",
            **_turn("assistant", {"type": "output_text", "text": text}),
        },
        lambda i: {"type": "function_call", "call_id": i, "name": "look", "arguments": "{}"},
        lambda i, text: {"type": "function_call_output", "call_id": i, "output": text},
    ),
    "anthropic": Format(
        lambda text: _turn("user", {"type": "text", "text": text}),
        lambda text: _turn("assistant", {"type": "text", "text": text}),
        lambda i: _turn("assistant", {"type": "tool_use", "id": i, "name": "look", "input": {}}),
        lambda i, text: _turn("user", {"type": "tool_result", "tool_use_id": i, "content": text}),
    ),
    "gemini": Format(
        lambda text: _turn("user", {"text": text}, key="parts"),
        lambda text: _turn("model", {"text": text}, key="parts"),
        lambda i: _turn("model", {"functionCall": {"name": "look", "args": {}}}, key="parts"),
        lambda i, text: _turn(
            "user", {"functionResponse": {"name": "look", "response": {"at": text}}}, key="parts"
        ),
    ),
    "interactions": Format(
        lambda text: {"type": "user_input", "content": [{"type": "text", "text": text}]},
        lambda text: {"type": "model_output", "content": [{"type": "text", "text": text}]},
        lambda i: {"type": "function_call", "id": i, "name": "look", "arguments": {}},
        lambda i, text: {"type": "function_result", "call_id": i, "result": {"at": text}},
    ),
    "bedrock": Format(
        lambda text: _turn("user", {"text": text}),
        lambda text: _turn("assistant", {"text": text}),
        lambda i: _turn("assistant", {"toolUse": {"toolUseId": i, "name": "look", "input": {}}}),
        lambda i, text: _turn(
            "user", {"toolResult": {"toolUseId": i, "content": [{"json": {"at": text}}]}}
        ),
    ),
    "langchain": Format(
        lambda text: {"type": "human", "data": {"content": text}},
        lambda text: {"type": "ai", "content": text},
        lambda i: {"type": "ai", "content": "", "tool_calls": [{"id": i, "name": "look"}]},
        lambda i, text: {"type": "tool", "tool_call_id": i, "content": text, "status": "success"},
    ),
    "pydantic ai": Format(
        lambda text: _pydantic_ai("request", "user-prompt", content=text),
        lambda text: _pydantic_ai("response", "text", content=text),
        lambda i: _pydantic_ai("response", "tool-call", tool_name="look", tool_call_id=i),
        lambda i, text: _pydantic_ai(
            "request", "tool-return", tool_name="look", tool_call_id=i, content=[text]
        ),
    ),
    "vercel": Format(
        OPENAI.user,
        lambda text: _turn("assistant", {"type": "text", "text": text}),
        lambda i: _turn("assistant", _vercel("tool-call", i, input={})),
        lambda i, text: _turn(
            "tool", _vercel("tool-result", i, output={"type": "json", "value": {"at": text}})
        ),
    ),
    "vercel ui": Format(
        lambda text: _turn("user", {"type": "text", "text": text}, key="parts"),
        lambda text: _turn("assistant", {"type": "text", "text": text}, key="parts"),
        lambda i: _turn("assistant", {"type": "step-start"}, key="parts"),
        lambda i, text: _turn(
            "assistant",
            _vercel("tool-look", i, state="output-available", input={"q": "a b"}, output=[text]),
            key="parts",
        ),
    ),
}
