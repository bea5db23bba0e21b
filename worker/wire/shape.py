"""What every object in a request has in common: other spellings of its keys, and null as absent."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Annotated, ClassVar, Final

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import InitErrorDetails, PydanticCustomError

from ..formatting.screening import MAX_FINDINGS

_SHORT_NAMES: Final = {
    "recent_messages": ("messages",),
    "tool_schemas": ("tools",),
    "memory_id": ("id",),
    "arguments": ("input", "args"),
}
_MAX_KEY_SHOWN = 64
# The last is how Go writes an absent call.
_BLANK: Final[tuple[object, ...]] = ("", [], [""], {"name": "", "arguments": ""})


@cache
def spellings(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((name, to_camel(name), *_SHORT_NAMES.get(name, ()))))


def shown(key: str) -> str:
    """An unknown key as an error may name it. One that reads like content is not repeated."""
    plain = len(key) <= _MAX_KEY_SHOWN and key.strip().replace("-", "_").isidentifier()
    return key if plain and key.isprintable() else "(unnamed)"


def invalid(problems: Iterable[tuple[str, str]]) -> ValidationError:
    """An error with one (key, problem) each, which pydantic places under the current path."""
    details = [
        InitErrorDetails(type=PydanticCustomError("shape", problem), loc=(key,), input=None)
        for key, problem in problems
    ]
    return ValidationError.from_exception_data("request", details)


def lost_text(name: str, unknown_key: str) -> ValidationError:
    return invalid(
        [(name, f"is missing, and {shown(unknown_key)} is not read; move the text here")]
    )


class Shape(BaseModel):
    """Subclasses ignore unknown keys, unless they set `extra="forbid"` or `text_fields`."""

    model_config = ConfigDict(strict=True, hide_input_in_errors=True)

    # Where the object keeps its text. If all are empty, an unknown key probably holds it instead.
    text_fields: ClassVar[tuple[str, ...]] = ()
    # Keys that providers send beside the text, and that never hold it.
    bookkeeping_keys: ClassVar[frozenset[str]] = frozenset()

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        names = _names_by_spelling(cls)
        fields: dict[str, object] = {}
        unknown = []
        for key, value in given.items():
            if (name := names.get(key)) is None:
                unknown.append(key)
            elif value is not None:
                if name in fields:
                    first = next(k for k in given if names.get(k) == name and given[k] is not None)
                    raise invalid([(key, f"is also given as {first}; keep one of them")])
                fields[name] = value
        if unknown:
            cls._refuse_lost_text(given, fields, unknown)
        return fields

    @classmethod
    def _refuse_lost_text(
        cls, given: Mapping[str, object], fields: Mapping[str, object], unknown: list[str]
    ) -> None:
        if cls.model_config.get("extra") == "forbid":
            raise invalid((shown(key), cls._suggestion(key)) for key in unknown[:MAX_FINDINGS])
        if cls.text_fields and all(fields.get(name, "") in _BLANK for name in cls.text_fields):
            for key in unknown:
                if given[key] and key not in cls.bookkeeping_keys:
                    raise lost_text(cls.text_fields[0], key)

    @classmethod
    def _suggestion(cls, key: str) -> str:
        names = _names_by_spelling(cls)
        if nearest := get_close_matches(key[:_MAX_KEY_SHOWN].lower(), names, n=1):
            return f"is not a known field; the nearest is {names[nearest[0]]}"
        return f"is not a known field; use one of {', '.join(cls.model_fields)}"


@cache
def _names_by_spelling(shape: type[Shape]) -> dict[str, str]:
    return {spelling: name for name in shape.model_fields for spelling in spellings(name)}


def _read_id(value: object) -> str:
    if isinstance(value, str) or type(value) is int:
        return str(value)
    raise ValueError("must be a string or an integer")


Id = Annotated[str, PlainValidator(_read_id, json_schema_input_type=str | int)]
