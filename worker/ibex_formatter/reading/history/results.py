"""A tool's output, which may be text, parts, an MCP result or any JSON, and whether it failed."""

from ...formatting.types import Part, ToolResult
from ..cursor import as_text
from ..shape import Json, first_key, spelt
from . import mcp
from .found import FoundResult
from .opaque import without_opaque_members
from .reader import Parts, Reader

OUTPUT_ENDINGS = ("_output", "_call_result")  # the second is the JavaScript SDK's

_STRUCTURED = spelt("structured_content")
_MEDIA_TYPES = ("image", "image_url", "document", "computer_screenshot")


def has_failed(given: Json) -> bool:
    flagged = given.get("is_error") is True or given.get("isError") is True
    return flagged or given.get("status") in ("error", "failed")


def pass_failure_down(turn: Json, parts: Parts) -> None:
    """A turn's flag counts for each result in it."""
    for part in parts if has_failed(turn) else ():
        if isinstance(part, ToolResult):
            part.failed = True


def listed(content: str | Parts) -> list[Part]:
    """A result's content as parts."""
    return [content] if content and isinstance(content, str) else [*content]


def result_of(
    holder: Json,
    key: str,
    at: Reader,
    call_id: str = "",
    name: str = "",
    *,
    lists_parts: bool = False,
    is_envelope: bool = False,
) -> FoundResult:
    """Read `holder[key]`. In a format that `lists_parts`, a list is parts rather than data."""
    value = holder.get(key)
    result = FoundResult("", call_id, name, has_failed(holder), at.place())
    # Elsewhere the provider writes the whole value for the model, even what we read as parts.
    result.outputs = [(at.place(key), "parts" if lists_parts else "text_or_data")]
    if type(value) is str and holder.keys().isdisjoint(_STRUCTURED):
        result.content = value
        return result
    if isinstance(value, dict) and mcp.is_result(value):
        inner = at.within(key, lambda: result_of(value, "content", at, lists_parts=True))
        result.content, result.failed = inner.content, result.failed or inner.failed
        result.outputs = inner.outputs if lists_parts else result.outputs
        return result
    parts: list[Part]
    is_text = value is None or isinstance(value, str)
    if is_text or _is_parts(value, lists_parts) or (value == [] and mcp.is_result(holder)):
        parts = at.parts(value, key) if is_envelope else at.in_output(at.parts, value, key)
    elif lists_parts and isinstance(value, list) and any(map(_is_content, value)):
        parts = at.in_output(at.each, key, value, lambda item: _part_or_data(item, at))
    else:
        parts = [as_text(value, key)]
        result.outputs = [(at.place(key), "unknown" if lists_parts else "data")]
    if structured := first_key(holder, _STRUCTURED):
        if any(isinstance(part, str) for part in parts):
            at.warn_omitted(structured)
        else:
            parts.append(as_text(holder[structured], structured))
    result.content = parts
    return result


def add_error(result: FoundResult, holder: Json, key: str, at: Reader) -> None:
    """For formats that give a tool's error beside its output."""
    result.content = [*listed(result.content), as_text(holder[key], key)]
    result.outputs = [*result.outputs, (at.place(key), "text_or_data")]
    result.failed = True


def _is_parts(value: object, lists_parts: bool) -> bool:
    if not lists_parts:
        items = value if isinstance(value, list) else [value]
        return bool(items) and all(map(mcp.is_content, items))
    if not isinstance(value, list):
        return _is_content(value)
    return all(map(_may_be_part, value))


def _may_be_part(item: object) -> bool:
    """Only a provider's items are read by their ending. A tool's `phone_call` is its data."""
    if type(item) is not dict or type(kind := item.get("type")) is not str:
        return type(item) is str
    return kind == "function_call" or not kind.endswith(("_call", *OUTPUT_ENDINGS))


def _is_content(value: object) -> bool:
    """Whether this is surely a part. A tool's own data may have a `type` too."""
    if not isinstance(value, dict) or not isinstance(kind := value.get("type"), str):
        return False
    return mcp.is_content(value) or kind in _MEDIA_TYPES or kind.startswith(("input_", "output_"))


def _part_or_data(item: object, at: Reader) -> Parts:
    return at.part(item) if _is_content(item) else [as_text(item, None)]


def provider_result(
    holder: Json, key: str, at: Reader, call_id: str = "", name: str = ""
) -> FoundResult:
    """As `result_of`, for a tool that the provider ran."""
    readable = holder | {key: without_opaque_members(holder.get(key))}
    result = result_of(readable, key, at, call_id, name)
    result.treatment = "exempt"
    return result
