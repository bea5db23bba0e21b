"""Enough of each provider's API to read a request and to write an answer, whole or streamed."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.examples.script import Call, Json

BINDING_BETA = "thinking-binding-controls-2026-08-01"


@dataclass(frozen=True)
class Prompt:
    """A request, in terms that all the APIs share."""

    system: str
    tools: Any
    items: list[Json]
    results: dict[str, str]  # by call id
    # Only Anthropic must be asked for these.
    is_cached: bool = True
    survives_a_changed_prefix: bool = True
    marked_system_blocks: tuple[str, ...] = ()  # the text of each that has a cache mark


@dataclass(frozen=True)
class Answer:
    id: str
    text: str  # empty where there are calls
    calls: dict[str, Call]  # by id
    signature: str


@dataclass(frozen=True)
class Api:
    read: Callable[[Json], Prompt]
    write: Callable[[Answer], Json]
    stream: Callable[[Json], Iterator[Json]]  # the events that make up what `write` wrote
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
    system = body.get("system", "")
    blocks = system if isinstance(system, list) else []
    binding = body.get("thinking", {}).get("block_binding", {})
    return Prompt(
        text_of(system),
        body.get("tools"),
        body["messages"],
        results,
        is_cached="cache_control" in body,
        survives_a_changed_prefix=binding.get("prefix_mismatch_behavior") == "drop_block",
        marked_system_blocks=tuple(block["text"] for block in blocks if "cache_control" in block),
    )


def lacks_a_beta(body: Json, betas: str) -> bool:
    """Anthropic refuses `block_binding` unless the header `anthropic-beta` allows it."""
    return "block_binding" in body.get("thinking", {}) and BINDING_BETA not in betas


def _write_anthropic(answer: Answer) -> Json:
    thinking = {"type": "thinking", "thinking": "Let me see.", "signature": answer.signature}
    calls = [
        {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        for call_id, (name, arguments) in answer.calls.items()
    ]
    return {
        "id": f"msg_{answer.id}",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [thinking, {"type": "text", "text": answer.text or "One moment."}, *calls],
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _stream_anthropic(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty: Json = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        else:
            empty = {key: "" for key in block if key != "type"}
            deltas = [{"type": f"{key}_delta", key: block[key]} for key in empty]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {key: message[key] for key in ("stop_reason", "stop_sequence")}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _read_chat(body: Json) -> Prompt:
    items = body["messages"]
    system = text_of(items[0]["content"]) if items[0]["role"] == "system" else ""
    results = {
        item["tool_call_id"]: text_of(item["content"]) for item in items if item["role"] == "tool"
    }
    return Prompt(system, body.get("tools"), items, results)


def _write_chat(answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": answer.text or None, "refusal": None}
    for call_id, (name, arguments) in answer.calls.items():
        function = {"name": name, "arguments": json.dumps(arguments)}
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


def _stream_chat(completion: Json) -> Iterator[Json]:
    chunk, (choice,) = completion | {"object": "chat.completion.chunk"}, completion["choices"]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        call["index"] = index
    for delta, reason in (choice["message"], None), ({}, choice["finish_reason"]):
        yield chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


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
            "name": name,
            "arguments": json.dumps(arguments),
        }
        for call_id, (name, arguments) in answer.calls.items()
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


def _stream_responses(response: Json) -> Iterator[Json]:
    yield {"type": "response.created", "response": response | {"output": []}}
    for index, item in enumerate(response["output"]):
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        for part in item.get("content", []):
            place = {"item_id": item["id"], "output_index": index, "content_index": 0}
            yield {"type": "response.output_text.delta", "delta": part["text"], **place}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def _read_gemini(body: Json) -> Prompt:
    results = {
        part["functionResponse"]["id"]: json.dumps(part["functionResponse"]["response"])
        for content in body["contents"]
        for part in content["parts"]
        if "functionResponse" in part
    }
    system = text_of(body.get("systemInstruction", {}).get("parts", ""))
    return Prompt(system, body.get("tools"), body["contents"], results)


def _write_gemini(answer: Answer) -> Json:
    parts: list[Json] = [
        {"functionCall": {"id": call_id, "name": name, "args": arguments}}
        for call_id, (name, arguments) in answer.calls.items()
    ] or [{"text": answer.text}]
    parts[0]["thoughtSignature"] = answer.signature
    content = {"role": "model", "parts": [{"text": "Let me see.", "thought": True}, *parts]}
    return {"responseId": answer.id, "candidates": [{"content": content, "finishReason": "STOP"}]}


def _stream_gemini(response: Json) -> Iterator[Json]:
    (candidate,) = response["candidates"]
    *earlier, last = ({"role": "model", "parts": [part]} for part in candidate["content"]["parts"])
    yield from ({"candidates": [{"content": content}]} for content in earlier)
    yield {"candidates": [candidate | {"content": last}]}


BY_PATH_ENDING = {
    "/messages": Api(_read_anthropic, _write_anthropic, _stream_anthropic),
    "/chat/completions": Api(_read_chat, _write_chat, _stream_chat, signs_answers=False),
    "/responses": Api(_read_responses, _write_responses, _stream_responses),
    ":streamGenerateContent": Api(_read_gemini, _write_gemini, _stream_gemini),
}
