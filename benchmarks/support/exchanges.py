"""A question, a tool's call and result, and an answer, as each SDK records them."""

import json
from typing import NamedTuple


class Exchange(NamedTuple):
    question: str
    call_id: str
    arguments: dict
    output: str | list  # a text, or rows of data
    answer: str

    @property
    def output_text(self) -> str:
        return self.output if isinstance(self.output, str) else json.dumps(self.output)


def _turn(role: str, part: dict, key: str = "content") -> dict:
    return {"role": role, key: [part]}


def _text(text: str, kind: str = "text") -> dict:
    return {"type": kind, "text": text}


def openai(e: Exchange) -> list[dict]:
    function = {"name": "look", "arguments": json.dumps(e.arguments)}
    return [
        {"role": "user", "content": e.question},
        {"role": "assistant", "tool_calls": [{"id": e.call_id, "function": function}]},
        {"role": "tool", "tool_call_id": e.call_id, "content": e.output_text},
        {"role": "assistant", "content": e.answer},
    ]


def anthropic(e: Exchange) -> list[dict]:
    call = {"type": "tool_use", "id": e.call_id, "name": "look", "input": e.arguments}
    result = {"type": "tool_result", "tool_use_id": e.call_id, "content": e.output_text}
    return [
        {"role": "user", "content": e.question},
        _turn("assistant", call),
        _turn("user", result),
        _turn("assistant", _text(e.answer)),
    ]


def responses(e: Exchange) -> list[dict]:
    call = {"call_id": e.call_id, "name": "look", "arguments": json.dumps(e.arguments)}
    return [
        {"type": "message", **_turn("user", _text(e.question, "input_text"))},
        {"type": "function_call", **call},
        {"type": "function_call_output", "call_id": e.call_id, "output": e.output_text},
        {"type": "message", **_turn("assistant", _text(e.answer, "output_text"))},
    ]


def gemini(e: Exchange) -> list[dict]:
    response = {"name": "look", "response": {"output": e.output}}
    return [
        _turn("user", {"text": e.question}, "parts"),
        _turn("model", {"functionCall": {"name": "look", "args": e.arguments}}, "parts"),
        _turn("user", {"functionResponse": response}, "parts"),
        _turn("model", {"text": e.answer}, "parts"),
    ]


def interactions(e: Exchange) -> list[dict]:
    return [
        {"type": "user_input", "content": [_text(e.question)]},
        {"type": "function_call", "id": e.call_id, "name": "look", "arguments": e.arguments},
        {"type": "function_result", "call_id": e.call_id, "result": e.output_text},
        {"type": "model_output", "content": [_text(e.answer)]},
    ]


def bedrock(e: Exchange) -> list[dict]:
    call = {"toolUseId": e.call_id, "name": "look", "input": e.arguments}
    output = {"text": e.output} if isinstance(e.output, str) else {"json": {"rows": e.output}}
    return [
        _turn("user", {"text": e.question}),
        _turn("assistant", {"toolUse": call}),
        _turn("user", {"toolResult": {"toolUseId": e.call_id, "content": [output]}}),
        _turn("assistant", {"text": e.answer}),
    ]


def langchain(e: Exchange) -> list[dict]:
    call = {"name": "look", "args": e.arguments, "id": e.call_id, "type": "tool_call"}
    result = {"tool_call_id": e.call_id, "artifact": None, "status": "success"}
    messages = [
        {"type": "human", "content": e.question},
        {"type": "ai", "content": "", "tool_calls": [call], "invalid_tool_calls": []},
        {"type": "tool", "content": e.output_text, **result},
        {"type": "ai", "content": e.answer, "tool_calls": [], "invalid_tool_calls": []},
    ]
    common = {"additional_kwargs": {}, "response_metadata": {}, "name": None, "id": None}
    return [message | common for message in messages]


def pydantic_ai(e: Exchange) -> list[dict]:
    tool = {"tool_name": "look", "tool_call_id": e.call_id}
    return [
        {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": e.question}]},
        {"kind": "response", "parts": [{"part_kind": "tool-call", "args": e.arguments, **tool}]},
        {"kind": "request", "parts": [{"part_kind": "tool-return", "content": e.output, **tool}]},
        {"kind": "response", "parts": [{"part_kind": "text", "content": e.answer}]},
    ]


def vercel(e: Exchange) -> list[dict]:
    tool = {"toolName": "look", "toolCallId": e.call_id}
    output = {"type": "text" if isinstance(e.output, str) else "json", "value": e.output}
    return [
        _turn("user", _text(e.question)),
        _turn("assistant", {"type": "tool-call", "input": e.arguments, **tool}),
        _turn("tool", {"type": "tool-result", "output": output, **tool}),
        _turn("assistant", _text(e.answer)),
    ]


def vercel_ui(e: Exchange) -> list[dict]:
    tool = {"type": "tool-look", "toolCallId": e.call_id, "state": "output-available"}
    parts = [tool | {"input": e.arguments, "output": e.output}, _text(e.answer)]
    return [
        {"id": f"u-{e.call_id}", **_turn("user", _text(e.question), "parts")},
        {"id": f"a-{e.call_id}", "role": "assistant", "parts": parts},
    ]


FORMATS = {
    "OpenAI Chat": openai,
    "Anthropic": anthropic,
    "OpenAI Responses": responses,
    "Gemini": gemini,
    "Gemini Interactions": interactions,
    "Bedrock": bedrock,
    "LangChain": langchain,
    "Pydantic AI": pydantic_ai,
    "Vercel": vercel,
    "Vercel UI": vercel_ui,
}
