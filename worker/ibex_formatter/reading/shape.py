"""What every object in a request has in common: other spellings of its keys, and null as absent.

A shape's fields have no Python validators, so pydantic checks a whole object in one call.
"""

from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any, Final, TypeVar

from pydantic import BaseModel, ConfigDict, GetPydanticSchema, WithJsonSchema
from pydantic.alias_generators import to_camel
from pydantic_core import core_schema

from ..formatting.screening import MAX_FINDINGS
from ..wire.errors import BadFieldsError

Json = dict[str, Any]

_SHORT_NAMES: Final = {
    "recent_messages": ("messages",),
    "tool_schemas": ("tools",),
    "memory_id": ("id",),
    "arguments": ("input", "args"),
}
_MEANT_BY = {"system": "directive", "instructions": "directive"} | dict.fromkeys(
    (
        *("harden", "manifest", "wrap_tool_results", "memory_attributes"),
        *("compact", "view", "trusted_tools"),
    ),
    "options",
)
_MAX_KEY_SHOWN = 64

Id = Annotated[
    str,
    GetPydanticSchema(
        lambda *_: core_schema.custom_error_schema(
            core_schema.str_schema(strict=False, coerce_numbers_to_str=True),
            "id_type",
            custom_error_message="must be a string or an integer",
        )
    ),
    WithJsonSchema({"type": ["string", "number"]}),
]


class Shape(BaseModel):
    """Read one with `validated`. Unknown keys are ignored, unless it sets `extra="forbid"`."""

    model_config = ConfigDict(strict=True, hide_input_in_errors=True, defer_build=True)


_S = TypeVar("_S", bound=Shape)


def validated(shape: type[_S], given: object) -> _S:
    names, other_spellings, is_closed, validate = _rules(shape)
    if type(given) is dict:
        if is_closed and not given.keys() <= names.keys():
            unknown = [key for key in given if key not in names][:MAX_FINDINGS]
            raise BadFieldsError([(shown(key), _suggestion(key, names)) for key in unknown])
        if None in given.values() or not other_spellings.isdisjoint(given):
            given = _respelt(given, names)
    result: _S = validate(given)
    return result


@cache
def _rules(shape: type[Shape]) -> tuple[dict[str, str], frozenset[str], bool, Any]:
    shape.model_rebuild()
    names = {spelling: name for name in shape.model_fields for spelling in spellings(name)}
    return (
        names,
        frozenset(names.keys() - shape.model_fields.keys()),
        shape.model_config.get("extra") == "forbid",
        shape.__pydantic_validator__.validate_python,
    )


def keys_of(shape: type[Shape]) -> dict[str, str]:
    """Each key that `shape` reads, with the name of its field."""
    return _rules(shape)[0]


def _respelt(given: Json, names: dict[str, str]) -> Json:
    fields: Json = {}
    for key, value in given.items():
        if value is not None and (name := names.get(key)):
            if name in fields:
                first = next(k for k in given if names.get(k) == name and given[k] is not None)
                raise BadFieldsError([(key, f"is also given as {first}; keep one of them")])
            fields[name] = value
    return fields


@cache
def spellings(name: str) -> tuple[str, ...]:
    """Only for names of our own: a caller's would stay in the cache."""
    return tuple(dict.fromkeys((name, to_camel(name), *_SHORT_NAMES.get(name, ()))))


def spelt(*names: str) -> tuple[str, ...]:
    return tuple(spelling for name in names for spelling in spellings(name))


def first_key(given: Json, keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if given.get(key) is not None:
            return key
    return None


def history_key(request: Json) -> str:
    return first_key(request, spellings("recent_messages")) or "recent_messages"


def fullest_key(given: Json, keys: tuple[str, ...]) -> str | None:
    """As `first_key`, but an empty value does not hide a later one."""
    return next(filter(given.get, keys), None) or first_key(given, keys)


def shown(key: str) -> str:
    """An unknown key as an error may name it. One that reads like content is not repeated."""
    plain = len(key) <= _MAX_KEY_SHOWN and key.strip().replace("-", "_").isidentifier()
    return key if plain and key.isprintable() else "(unnamed)"


def _suggestion(key: str, names: dict[str, str]) -> str:
    known = names | {word: name for word, name in _MEANT_BY.items() if name in names}
    if nearest := get_close_matches(key[:_MAX_KEY_SHOWN].lower(), known, n=1):
        return f"is not a known field; the nearest is {known[nearest[0]]}"
    return f"is not a known field; use one of {', '.join(dict.fromkeys(names.values()))}"
