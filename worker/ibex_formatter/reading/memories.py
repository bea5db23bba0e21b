"""A memory as any store returns it, reduced to its id, category, text and attributes."""

import re
from typing import Any, Final

from pydantic import Field

from ..formatting.types import SKIPPED_MEMORY, AttributedMemory, ScoredMemory, Step
from ..wire.errors import BadFieldsError
from ..wire.json_values import to_json
from .cursor import Cursor
from .lost_text import may_hold_text, reads_as_prose, refuse_lost_text, usually_holds_text
from .memory_keys import (
    HOLDER_KEYS,
    METADATA_KEYS,
    RETIRED_NAMES,
    TEXT_KEYS,
    Layout,
    find_id,
    has_null_text,
    layout_of,
    may_be_retired,
    text_under,
)
from .shape import Id, Json, Shape, first_key, shown, spellings, validated

# What a packer reports beside its choice.
_LEFT_OUT = re.compile("dropped|skipped|excluded|rejected|omitted|warnings")

MAX_ATTRIBUTES: Final = 16
ATTRIBUTE_NAME: Final = re.compile("[a-z_][a-z0-9_]{0,63}")


class Memory(Shape):
    """One untrusted memory."""

    memory_id: Id | None = Field(
        None, description="Else uuid, key, id_, _id or memory_record_id, else its place."
    )
    category: str | None = None


class MemoryReader:
    def __init__(self, cursor: Cursor, attribute_names: list[str]) -> None:
        self._cursor = cursor
        self._attribute_keys = {name: spellings.__wrapped__(name) for name in attribute_names}
        self._shown_keys = {"category"}.union(*self._attribute_keys.values())

    def read(self, item: Any) -> ScoredMemory:
        if type(item) is not dict:
            if type(item) is not str:
                raise BadFieldsError([(None, "must be a string or an object")])
            return ScoredMemory(None, None, item)
        layout = layout_of(item)
        if "hit" in layout.holders and item.get("content") is not None:
            raise BadFieldsError([("hit", "is given beside content; keep one of them")])
        self._cursor.path += layout.holders  # for errors and warnings; each item starts afresh
        declared = validated(Memory, layout.fields)
        text = _text_of(layout)
        if text is None:
            self._cursor.warn_omitted()
            return SKIPPED_MEMORY
        self._warn_of_unwritten_text(layout, text)

        memory_id = declared.memory_id
        if memory_id is None and (found := find_id(layout)):
            _, memory_id = found
        category = declared.category
        for holder in layout.objects[1:]:
            if category is None and isinstance(holder.get("category"), str):
                category = holder["category"]
        attributes = self._listed_attributes(layout, memory_id) if self._attribute_keys else {}
        _add_what_changes_the_meaning(layout, attributes)
        if attributes:
            return AttributedMemory(memory_id, category, text, attributes=attributes)
        return ScoredMemory(memory_id, category, text)

    def _warn_of_unwritten_text(self, layout: Layout, text: str) -> None:
        """Only warnings, since no memory's text may fail a request, not even an empty one."""
        if not text:
            for key, value in layout.fields.items():
                is_suspect = usually_holds_text(key) or key in HOLDER_KEYS
                if value and is_suspect and key != layout.text_key:
                    self._cursor.warn_omitted(key)
        for key in self._keys_of_longer_prose(layout.record, text):
            self._cursor.warn_omitted(*filter(None, [layout.record_key, key]))
        if layout.holders[-1:] == ["memory"]:  # a text's key too, so its neighbours count
            for key in self._keys_of_longer_prose(layout.objects[1], text):
                self._cursor.warn("part_omitted", (*self._cursor.path[:-1], key))

    def _keys_of_longer_prose(self, given: Json, text: str) -> list[str]:
        return [
            shown(key)
            for key, value in given.items()
            if reads_as_prose(value) and len(value) > len(text)
            if may_hold_text(key) and key not in self._shown_keys
        ]

    def _listed_attributes(self, layout: Layout, memory_id: str | None) -> dict[str, str]:
        places = _attribute_places(layout)
        present = set[str]().union(*places)
        attributes = {}
        for name, keys in self._attribute_keys.items():
            if name == "id" and memory_id is not None:  # under whichever key it came
                attributes[name] = memory_id
            elif not present.isdisjoint(keys) and (values := _values_in(places, keys)):
                attributes[name] = _as_text(values[0])
        return attributes


def _text_of(layout: Layout) -> str | None:
    if layout.text_key is None:
        if has_null_text(layout.fields):
            return None
        refuse_lost_text(layout.fields, Memory, "content")
        raise BadFieldsError([("content", "is required")])
    value = text_under(layout.record, layout.text_key)
    if value is None:
        return None
    if not isinstance(value, (str, dict, list)):
        raise BadFieldsError([(layout.text_key, "must be a string, an object or a list")])
    return _as_text(value)


def _as_text(value: object) -> str:
    # Nothing in a memory may make the request fail, not even NaN.
    return value if isinstance(value, str) else to_json(value, allow_nan=True)


def _attribute_places(layout: Layout) -> list[Json]:
    """The objects that may hold an attribute, the nearest to the memory first."""
    places = []
    for given in layout.objects:
        places.append(given)
        places += [given[key] for key in METADATA_KEYS if type(given.get(key)) is dict]
        if given is layout.fields and layout.record_key:
            places.append(layout.record)
    return places


def _values_in(places: list[Json], keys: tuple[str, ...]) -> list[str | float]:
    """Each value under these keys that can be an attribute."""
    values: list[str | float] = []
    for value in (place.get(key) for place in places for key in keys):
        if isinstance(value, (str, int, float)):
            values.append(value)
        elif type(value) is list and set(map(type, value)) == {str}:
            values.append("/".join(value))
    return values


def _add_what_changes_the_meaning(layout: Layout, attributes: dict[str, str]) -> None:
    if layout.record_key or any(map(may_be_retired, layout.objects)):
        _add_first(RETIRED_NAMES, _attribute_places(layout), attributes)
    if layout.text_key == "summary":
        _add_first(("name",), [layout.record, *_attribute_places(layout)], attributes)


def _add_first(names: tuple[str, ...], places: list[Json], attributes: dict[str, str]) -> None:
    """Add the first of these that is set. A store that has no null writes "", 0 or false."""
    for name in names:
        if value := next(filter(None, _values_in(places, spellings(name))), None):
            attributes.setdefault(name, _as_text(value))
            return


def place_of(item: Any, field: str) -> list[Step]:
    """Where in `item` a field of the core's memory came from."""
    if type(item) is not dict:
        return []
    layout = layout_of(item)
    if field == "content":
        return [*layout.holders, *filter(None, [layout.record_key, layout.text_key])]
    is_declared = first_key(layout.fields, spellings(field))
    if field == "memory_id" and not is_declared and (found := find_id(layout)):
        keys, _ = found
        return list(keys)
    return [*layout.holders, field]


def check_attribute_name(name: object, is_compact: bool) -> str:
    taken = "text" if is_compact else "id"  # which each markup writes by itself
    is_name = isinstance(name, str) and ATTRIBUTE_NAME.fullmatch(name)
    if not is_name or name in ("nonce", taken, "category"):
        problem = f"must match {ATTRIBUTE_NAME.pattern}, and not be nonce, {taken} or category"
        raise BadFieldsError([(None, problem)])
    return str(name)


def keys_with_lost_memories(packed: Json) -> list[str]:
    """Protobuf leaves an empty list out, and packers add keys of their own, so look at each."""
    return [
        key
        for key, value in packed.items()
        if key != "memories" and _holds_memories(key, value) and not _LEFT_OUT.match(key)
    ]


def _holds_memories(key: str, value: object) -> bool:
    if not isinstance(value, list):
        return type(value) is dict and _is_memory(value)
    lists_texts = usually_holds_text(key) and str in map(type, value)
    lists_prose = any(map(reads_as_prose, value)) and may_hold_text(key)
    return lists_texts or lists_prose or any(map(_is_memory, value))


def _is_memory(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    return any(isinstance(item.get(key), (str, dict)) for key in TEXT_KEYS + HOLDER_KEYS)
