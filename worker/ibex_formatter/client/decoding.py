"""Give messages back as the caller's own kinds of object.

An object in which nothing changed is returned itself, and any other is copied. Where a copy would
not be sent as the changed JSON, as with a set or a field's serializer, that JSON takes its place.
"""

import copy
import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from operator import is_
from typing import Any

from pydantic import BaseModel, ValidationError

from .encoding import plain_json
from .objects import attributes_of


def share_unchanged(given: Any, returned: Any) -> bool:
    """Put the caller's own members in `returned`. False if more than its strings differ."""
    if type(given) is type(returned) is dict and given.keys() == returned.keys():
        members: Iterable[tuple[Any, Any]] = given.items()
    elif type(given) is type(returned) is list and len(given) == len(returned):
        members = enumerate(given)
    else:
        return type(given) is type(returned) is str
    for key, member in members:
        if member == returned[key]:
            returned[key] = member
        elif not share_unchanged(member, returned[key]):
            return False
    return True


def with_changes(given: Any, sent: Any, returned: Any) -> Any:
    """`sent` is `given` as JSON, and `returned` is what became of that."""
    if type(sent) is type(returned) is list:
        if isinstance(given, (list, tuple)) and len(given) == len(sent):
            return _sequence(given, sent, returned)
    elif type(sent) is type(returned) is dict:
        if isinstance(given, Mapping) and len(given) == len(sent):
            return _mapping(given, sent, returned)
        if attributes := attributes_of(given):
            return _object(given, sent, returned, attributes)
    is_used_up = isinstance(given, Iterator) and not isinstance(given, io.IOBase)
    return given if sent == returned and not is_used_up else returned


def _sequence(given: list[Any] | tuple[Any, ...], sent: list[Any], returned: list[Any]) -> Any:
    items = list(map(with_changes, given, sent, returned))
    if len(returned) == len(given) and all(map(is_, items, given)):
        return given
    items += [_like(given[-1] if given else None, new) for new in returned[len(given) :]]
    return tuple(items) if isinstance(given, tuple) else items


def _like(sibling: object, part: Any) -> Any:
    """A part that a view has added, as a model if the one before it is one that can hold it."""
    if isinstance(sibling, BaseModel) and type(part) is dict:
        with suppress(ValidationError):
            if (model := sibling.model_validate(part)).model_dump(exclude_none=True) == part:
                return model
    return part


def _mapping(given: Mapping[Any, Any], sent: dict[str, Any], returned: dict[str, Any]) -> Any:
    own_keys, members = dict(zip(sent, given, strict=True)), {}
    for key, value in returned.items():
        own = own_keys.get(key, key)
        members[own] = with_changes(given[own], sent[key], value) if key in sent else value
    if sent.keys() == returned.keys() and all(map(is_, members.values(), given.values())):
        return given
    if type(given) is dict or not isinstance(given, dict):
        return members
    changed = copy.copy(given)
    changed.clear()
    for key, value in members.items():  # a Counter's `update` would count them
        changed[key] = value
    return changed


def _object(
    given: Any, sent: dict[str, Any], returned: dict[str, Any], attributes: dict[str, str]
) -> Any:
    others = returned.keys() - attributes.keys()
    if not sent.keys() <= returned.keys() or any(sent.get(key) != returned[key] for key in others):
        return returned
    changes = {}
    for key in returned.keys() - others:
        old = getattr(given, attributes[key])
        if (new := with_changes(old, sent.get(key), returned[key])) is not old:
            if isinstance(given, BaseModel) and _has_a_serializer(old, sent.get(key)):
                return returned
            changes[attributes[key]] = new
    if not changes:
        return given
    if isinstance(given, BaseModel):
        return given.model_copy(update=changes)
    changed = copy.copy(given)
    for name, value in changes.items():
        object.__setattr__(changed, name, value)  # which works on a frozen dataclass too
    return changed


def _has_a_serializer(field: object, sent: object) -> bool:
    written = plain_json(field)
    return type(sent) is str if written is None else written != plain_json(sent)
