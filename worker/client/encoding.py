"""Turn a caller's objects into a request body. What has no JSON form is refused, never a repr."""

import base64
import dataclasses
import json
import re
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from functools import partial
from numbers import Integral, Real
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from ..formatting.types import FormatRequest, Message, ToolCall, ToolResult
from ..limits import MAX_DEPTH
from ..reading.memories import HOLDER_KEYS, TEXT_KEYS
from ..reading.shape import history_key

_OPTIONS = ("harden", "manifest", "wrap_tool_results", "compact")
_NOT_LISTS = (str, bytes, Mapping, Set, BaseModel)
_A_MEMORY = re.compile(r"request(\.packed)?\.memories\[\d+\](\.hit|\.node)?")
# Where SDKs keep media as bytes. Anywhere else, bytes are text that nobody decoded.
_BINARY_KEYS = (".bytes", ".data", ".redactedContent", ".thought_signature", ".thoughtSignature")
# Sent in place of a request too deep for Python to write, so that it gets the usual refusal.
_TOO_DEEP = '{"metadata":' * (MAX_DEPTH + 1) + "null" + "}" * (MAX_DEPTH + 1)


def as_document(request: Mapping[str, Any] | FormatRequest) -> dict[str, Any]:
    """The request's fields. Its history is listed afresh, since the chat form reads it again."""
    if isinstance(request, FormatRequest):
        fields = _fields(request)
        # Only options that are on are sent, since an older worker refuses one it does not know.
        options: dict[str, object] = {name: True for name in _OPTIONS if fields.pop(name)}
        if trusted := fields.pop("trusted_tools"):
            options["trusted_tools"] = [trusted] if isinstance(trusted, str) else trusted
        if isinstance(request.tool_schemas, str):
            fields["tool_schemas"] = [request.tool_schemas]
        request = fields | {"options": options}
    elif not _is_mapping_or_pairs(request):
        raise TypeError(
            f"a request is a mapping or a FormatRequest, not a {type(request).__name__}"
        )
    document = dict(request)
    key = history_key(document)
    if isinstance(history := document.get(key), Iterable) and not isinstance(history, _NOT_LISTS):
        document[key] = list(history)
    return document


def encode(document: dict[str, Any]) -> bytes:
    try:
        text = _as_json(document)
    except RecursionError:
        text = _TOO_DEEP
    except ValueError as error:
        if "depth exceeded" not in str(error):  # pydantic has a limit of its own
            raise
        text = _TOO_DEEP
    return text.encode(errors="backslashreplace")  # half a surrogate pair becomes its JSON escape


def _as_json(document: dict[str, Any]) -> str:
    try:
        return json.dumps(document, ensure_ascii=False)
    except TypeError:
        return json.dumps(_plain(document, "request"), ensure_ascii=False)


def _is_mapping_or_pairs(request: object) -> bool:
    if isinstance(request, (list, tuple)):  # most likely a history
        return all(isinstance(item, (list, tuple)) for item in request)
    return isinstance(request, Iterable) and not isinstance(request, (str, bytes))


def _plain(value: Any, path: str) -> Any:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, Mapping):
        return {_plain(key, path): _plain(member, f"{path}.{key}") for key, member in value.items()}
    if isinstance(value, Enum):
        return _plain(value.value, path)
    if isinstance(value, Real):  # such as a reranker's NumPy score
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, (bytes, bytearray)):
        if path.endswith(_BINARY_KEYS):
            return base64.b64encode(value).decode()
        raise TypeError(f"{path} is bytes; decode it to a string")
    if isinstance(value, BaseModel):
        return _dumped(value, path)
    if callable(value):
        raise _no_json_form(value, path)
    if dataclasses.is_dataclass(value):
        return _plain(_as_on_the_wire(value), path)
    if isinstance(value, Iterable):
        items = [_plain(item, f"{path}[{index}]") for index, item in enumerate(value)]
        return sorted(items, key=json.dumps) if isinstance(value, (set, frozenset)) else items
    if callable(getattr(value, "dict", None)):  # such as the items of LangGraph's store
        return _plain(value.dict(), path)
    try:
        return to_jsonable_python(value)  # dates, UUIDs, decimals, paths and the like
    except PydanticSerializationError:
        raise _no_json_form(value, path) from None


def _dumped(model: BaseModel, path: str) -> Any:
    # LangChain keeps what a tool does not want a model to see in its message's artifact.
    unsent = {"artifact"} if hasattr(model, "tool_call_id") else None
    dump = partial(model.model_dump, by_alias=True, exclude_none=True, exclude=unsent)
    try:
        fields = dump(mode="json")
    except ValueError:  # our own rules may know the value, and else they name its place
        return _plain(dump(), path)
    # Some tool classes dump their function as its repr.
    for name, member in vars(model).items():
        if callable(member) and isinstance(fields, dict) and name in fields:
            raise _no_json_form(member, f"{path}.{name}")
    return _with_nulls(model, fields) if _A_MEMORY.fullmatch(path) else fields


def _with_nulls(memory: object, fields: Any) -> Any:
    """A memory whose text is null is skipped, but one with no key for its text is refused."""
    if not (isinstance(memory, BaseModel) and isinstance(fields, dict)):
        return fields
    nulls = {name: None for name, member in memory if member is None and name in TEXT_KEYS}
    held = {
        key: _with_nulls(getattr(memory, key, None), fields[key])
        for key in HOLDER_KEYS
        if key in fields
    }
    return nulls | fields | held


def _no_json_form(value: object, path: str) -> TypeError:
    remedy = "for a tool, pass its JSON schema" if callable(value) else "pass a string or a dict"
    kind = "class" if isinstance(value, type) else type(value).__name__
    return TypeError(f"{path} is a {kind}, which has no JSON form; {remedy}")


def _as_on_the_wire(value: Any) -> dict[str, Any]:
    match value:
        case Message():
            return {"role": value.role, "content": value.content, "name": value.speaker or None}
        case ToolCall():
            return {
                "type": "tool_use",
                "id": value.id,
                "name": value.name,
                "input": value.arguments,
            }
        case ToolResult():
            labels = {"tool_use_id": value.id, "name": value.name, "is_error": value.failed}
            return {"type": "tool_result", "content": value.content, **labels}
    fields = _fields(value)
    if "part_kind" in fields:  # Pydantic AI's metadata, like LangChain's artifact, is for no model
        fields.pop("metadata", None)
    return fields


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
