"""Enough of each provider's API to read a request and to write an answer."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
TOOL = "read_guide"


@dataclass(frozen=True)
class Prompt:
    """A request, in terms that all the APIs share."""

    system: str
    tools: Any
    items: list[Json]
    results: dict[str, str | Json]  # by call id; an object where the API takes results as data


@dataclass(frozen=True)
class Answer:
    id: str
    text: str  # empty where there are calls
    calls: dict[str, Json]  # the arguments, by call id
    signature: str


@dataclass(frozen=True)
class Api:
    read: Callable[[Json], Prompt]
    write: Callable[[Answer], Json]
    signs_answers: bool = True


def text_of(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _read_anthropic(body: Json) -> Prompt:
    results = {
        block["tool_use_id"]: text_of(block["content"])
        for message in body["messages"]
        if isinstance(message["content"], list)
        for block in message["content"]
        if block["type"] == "tool_result"
    }
    return Prompt(text_of(body.get("system", "")), body.get("tools"), body["messages"], results)


def _write_anthropic(answer: Answer) -> Json:
    thinking = {"type": "thinking", "thinking": "Let me see.", "signature": answer.signature}
    calls = [
        {"type": "tool_use", "id": call_id, "name": TOOL, "input": arguments}
        for call_id, arguments in answer.calls.items()
    ]
    return {
        "id": f"msg_{answer.id}",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [thinking, *(calls or [{"type": "text", "text": answer.text}])],
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _read_chat(body: Json) -> Prompt:
    items = body["messages"]
    system = text_of(items[0]["content"]) if items[0]["role"] == "system" else ""
    results = {
        item["tool_call_id"]: text_of(item["content"]) for item in items if item["role"] == "tool"
    }
    return Prompt(system, body.get("tools"), items, results)


def _write_chat(answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": answer.text or None, "refusal": None}
    for call_id, arguments in answer.calls.items():
        function = {"name": TOOL, "arguments": json.dumps(arguments)}
        call = {"id": call_id, "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    reason = "tool_calls" if answer.calls else "stop"
    return {
        "id": f"chatcmpl-{answer.id}",
        "object": "chat.completion",
        "created": 0,
        "model": "stand-in",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
    }


def _read_responses(body: Json) -> Prompt:
    results = {
        item["call_id"]: text_of(item["output"])
        for item in body["input"]
        if item.get("type") == "function_call_output"
    }
    return Prompt(body.get("instructions", ""), body.get("tools"), body["input"], results)


def _write_responses(answer: Answer) -> Json:
    reasoning = {
        "type": "reasoning",
        "id": f"rs_{answer.id}",
        "summary": [{"type": "summary_text", "text": "Let me see."}],
        "encrypted_content": answer.signature,
    }
    calls = [
        {
            "type": "function_call",
            "id": f"fc_{call_id}",
            "status": "completed",
            "call_id": call_id,
            "name": TOOL,
            "arguments": json.dumps(arguments),
        }
        for call_id, arguments in answer.calls.items()
    ]
    message = {
        "type": "message",
        "id": f"msg_{answer.id}",
        "status": "completed",
        "role": "assistant",
        "content": [{"type": "output_text", "text": answer.text, "annotations": []}],
    }
    return {
        "id": f"resp_{answer.id}",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": "stand-in",
        "output": [reasoning, *(calls or [message])],
    }


def _read_gemini(body: Json) -> Prompt:
    results = {
        part["functionResponse"]["id"]: part["functionResponse"]["response"]
        for content in body["contents"]
        for part in content["parts"]
        if "functionResponse" in part
    }
    system = text_of(body.get("systemInstruction", {}).get("parts", ""))
    return Prompt(system, body.get("tools"), body["contents"], results)


def _write_gemini(answer: Answer) -> Json:
    parts: list[Json] = [
        {"functionCall": {"id": call_id, "name": TOOL, "args": arguments}}
        for call_id, arguments in answer.calls.items()
    ] or [{"text": answer.text}]
    parts[0]["thoughtSignature"] = answer.signature
    content = {"role": "model", "parts": [{"text": "Let me see.", "thought": True}, *parts]}
    return {"responseId": answer.id, "candidates": [{"content": content, "finishReason": "STOP"}]}


BY_PATH_ENDING = {
    "/messages": Api(_read_anthropic, _write_anthropic),
    "/chat/completions": Api(_read_chat, _write_chat, signs_answers=False),
    "/responses": Api(_read_responses, _write_responses),
    ":generateContent": Api(_read_gemini, _write_gemini),
}
