"""Which attribute of a caller's object each key of its JSON stands for."""

import dataclasses
from typing import Any

from pydantic import BaseModel

from ..formatting.types import Message, ToolCall, ToolResult
from ..reading.history.formats import unsent_attributes

# The library's own types are sent in Anthropic's format.
PART_TYPES = {ToolCall: {"type": "tool_use"}, ToolResult: {"type": "tool_result"}}
_KEYS = {
    Message: {"speaker": "name"},
    ToolCall: {"arguments": "input"},
    ToolResult: {"id": "tool_use_id", "failed": "is_error"},
}


def attributes_of(value: Any) -> dict[str, str] | None:
    """None unless it is a pydantic model or a dataclass."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        declared = {field.serialization_alias or name: name for name, field in fields.items()}
        return {name: name for name in value.model_extra or ()} | declared
    if not dataclasses.is_dataclass(value):
        return None
    keys, unsent = for_type_of(value, _KEYS), unsent_attributes(value)
    names = [field.name for field in dataclasses.fields(value) if field.name not in unsent]
    return {keys.get(name, name): name for name in names}


def for_type_of(value: object, table: dict[Any, dict[str, str]]) -> dict[str, str]:
    return next((entry for kind, entry in table.items() if isinstance(value, kind)), {})
