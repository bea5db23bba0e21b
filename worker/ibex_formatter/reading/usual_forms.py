"""Shortcuts for the items that make up most traffic: the clean forms, and the usual tool turns.

Each gives None for anything but the exact form, and the item is then read by its shape. A test
checks that both ways agree. They are here for speed alone: a shape costs several times as much.
"""

from typing import Any

from ..formatting.types import Message, Part, Place, ScoredMemory, ToolCall, ToolResult
from ..wire.json_values import each_to_json
from .history.found import FoundResult, FoundTurn, Output, is_bare_text
from .memory_keys import MAY_SHOW_RETIREMENT, may_be_retired
from .shape import Json

_RESULT_KEYS = {"role", "content", "tool_call_id", "name"}
_CALLING_KEYS = {"role", "content", "tool_calls"}
_CALL_KEYS = {"id", "type", "function", "index"}
_UNUSUAL_MEMORY_KEYS = MAY_SHOW_RETIREMENT | {"id", "memoryId"}
_FEW_CALLS = 100


def usual_turn(item: Any) -> Message | None:
    if type(item) is not dict:
        return None
    if type(role := item.get("role")) is not str:
        return _bare_answer(item)
    content = item.get("content")
    if len(item) == 2 and type(content) is str:
        return Message(role, content)
    if len(item) == 2 and type(content) is list and role in ("user", "assistant"):
        parts: list[Any] = list(map(_anthropic_part, content)) if len(content) <= _FEW_CALLS else []
        return Message(role, parts) if parts and all(parts) else _bare_answer(item)
    if type(content) is str and (call_id := item.get("tool_call_id")):
        is_usual = type(call_id) is str and item.keys() <= _RESULT_KEYS
        name = item["name"] if type(item.get("name")) is str else ""
        return Message(role, [ToolResult(content, call_id, name)]) if is_usual else None

    calls = item.get("tool_calls")
    if role != "assistant" or type(calls) is not list or not item.keys() <= _CALLING_KEYS:
        return _bare_answer(item)
    if len(calls) > _FEW_CALLS or not (content is None or type(content) is str):
        return None
    parts = [content] if content else []
    for call in calls:
        if type(call) is not dict or type(function := call.get("function")) is not dict:
            return None
        call_id, name, arguments = call.get("id"), function.get("name"), function.get("arguments")
        if type(call_id) is not str or type(name) is not str or type(arguments) is not str:
            return None
        if not arguments or len(function) != 2 or not call.keys() <= _CALL_KEYS:
            return None
        parts.append(ToolCall(name, arguments, call_id))
    return Message(role, parts)


def _bare_answer(item: Json) -> Message | None:
    """The model's turn with one part of text and nothing else, as the other providers spell it."""
    role, kind = item.get("role"), item.get("type")
    if role == "assistant":
        parts = item.get("content") if len(item) == 2 + (kind == "message") else None
    elif role == "model":
        parts = item.get("parts") if len(item) == 2 else None
    else:
        parts = item.get("content") if len(item) == 2 and kind == "model_output" else None
    if type(parts) is not list or len(parts) != 1 or type(part := parts[0]) is not dict:
        return None
    text = part.get("text")
    return (
        Message("assistant", [text]) if is_bare_text(part) and type(text) is str and text else None
    )


def _anthropic_part(part: Any) -> Part | None:
    kind = part.get("type") if type(part) is dict else None
    if kind == "text" and len(part) == 2 and type(text := part.get("text")) is str:
        return text
    if kind == "tool_result" and len(part) == 3 + (part.get("is_error") is False):
        call_id, text = part.get("tool_use_id"), part.get("content")
        return ToolResult(text, call_id) if type(call_id) is type(text) is str else None
    if kind == "tool_use" and len(part) == 4 and type(part.get("input")) is dict:
        call_id, name, arguments = part.get("id"), part.get("name"), each_to_json([part["input"]])
        if type(call_id) is type(name) is str and arguments:
            return ToolCall(name, arguments[0], call_id)
    return None


def with_places(turn: Message, item: Json, place: Place) -> FoundTurn:
    """For a view. Its text is under `content`, in the item or in the part with the same index."""
    content = turn.content
    content_place = (*place, "content")
    if type(content) is str:
        found = FoundTurn(turn.role, content, "", (content_place,))
        if turn.role not in ("user", "assistant") and found.author() == "tool":
            found.content = [_found_result(ToolResult(content), place)]
        return found
    parts = list(content)
    for index, part in enumerate(parts):
        if type(part) is ToolResult:
            is_listed = type(item["content"]) is list
            parts[index] = _found_result(part, (*content_place, index) if is_listed else place)
    return FoundTurn(turn.role, parts, "", (content_place,))


def _found_result(result: ToolResult, place: Place) -> FoundResult:
    output: Output = ((*place, "content"), "parts")
    return FoundResult(result.content, result.id, result.name, False, place, (output,))


def usual_memory(item: Any) -> ScoredMemory | None:
    if type(item) is not dict:
        return None
    if "hit" in item:
        has_only_a_score = len(item) == 2 and "composite_score" in item
        if not has_only_a_score and ("content" in item or may_be_retired(item)):
            return None
        if type(item := item["hit"]) is not dict:
            return None
    memory_id, category, text = item.get("memory_id"), item.get("category"), item.get("content")
    if type(memory_id) is not str or type(category) is not str or type(text) is not str:
        return None
    if len(item) > 3 and not _is_packers_hit(item) and _has_telling_extras(item, text):
        return None
    return ScoredMemory(memory_id, category, text) if text else None


def _is_packers_hit(item: Json) -> bool:
    has_its_keys = len(item) == 5 and type(item.get("rank")) is int
    return has_its_keys and type(source := item.get("source")) is str and " " not in source


def _has_telling_extras(item: Json, text: str) -> bool:
    """Whether it has a second id, a date of retirement, or longer prose to be warned of."""
    needs_a_look = not _UNUSUAL_MEMORY_KEYS.isdisjoint(item)
    if needs_a_look and ("id" in item or "memoryId" in item or may_be_retired(item)):
        return True
    length = len(text)
    for value in item.values():
        if type(value) is str and len(value) > length and " " in value:
            return True
    return False
