"""Give the chat form's messages back as the caller's own kinds of object.

An object in which nothing changed is returned itself, and any other is copied. Where a value's JSON
does not mirror it, as a set's does not, the changed JSON takes its place.
"""

import copy
import dataclasses
from collections.abc import Iterator, Mapping
from operator import is_
from typing import Any

from pydantic import BaseModel


def with_changes(given: Any, sent: Any, returned: Any) -> Any:
    """`sent` is `given` as JSON, and `returned` differs from that only in its strings and keys."""
    if isinstance(sent, list):
        if isinstance(given, (list, tuple)) and len(given) == len(sent):
            return _sequence(given, sent, returned)
    elif isinstance(sent, dict):
        if isinstance(given, Mapping) and len(given) == len(sent):
            return _mapping(given, sent, returned)
        names = _attribute_names(given)
        if all(key in returned and (key in names or sent[key] == returned[key]) for key in sent):
            return _object(given, sent, returned, names)
    # Sending an iterator has used it up.
    return given if sent == returned and not isinstance(given, Iterator) else returned


def _sequence(given: list[Any] | tuple[Any, ...], sent: list[Any], returned: list[Any]) -> Any:
    items = list(map(with_changes, given, sent, returned))
    if all(map(is_, items, given)):
        return given
    return tuple(items) if isinstance(given, tuple) else items


def _mapping(given: Mapping[Any, Any], sent: dict[str, Any], returned: dict[str, Any]) -> Any:
    keys = list(map(with_changes, given, sent, returned))
    values = list(map(with_changes, given.values(), sent.values(), returned.values()))
    if all(map(is_, [*keys, *values], [*given, *given.values()])):
        return given
    changed = copy.copy(given) if isinstance(given, dict) else {}
    changed.clear()
    changed.update(zip(keys, values, strict=True))
    return changed


def _object(
    given: Any, sent: dict[str, Any], returned: dict[str, Any], names: Mapping[str, str]
) -> Any:
    changes = {}
    for key in sent.keys() & names.keys():
        old = getattr(given, names[key])
        if (new := with_changes(old, sent[key], returned[key])) is not old:
            changes[names[key]] = new
    if not changes:
        return given
    if isinstance(given, BaseModel):
        return given.model_copy(update=changes)
    changed = copy.copy(given)
    for name, value in changes.items():
        object.__setattr__(changed, name, value)  # which works on a frozen dataclass too
    return changed


def _attribute_names(given: object) -> dict[str, str]:
    """By the key that each attribute is sent under."""
    if isinstance(given, BaseModel):
        fields = type(given).model_fields
        declared = {field.serialization_alias or name: name for name, field in fields.items()}
        return {name: name for name in given.model_extra or ()} | declared
    if dataclasses.is_dataclass(given):
        return {field.name: field.name for field in dataclasses.fields(given)}
    return {}
