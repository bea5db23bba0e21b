"""A memory as any store returns it, read with one table of names."""

import re
from typing import Any, Final

from pydantic import Field

from ..formatting.types import AttributedMemory, ScoredMemory, Step
from .cursor import Cursor
from .errors import BadFieldsError
from .json_values import to_json
from .lost_text import refuse_lost_text, unread, usually_holds_text
from .shape import Id, Json, Shape, first_key, spellings, spelt, validated

# In each, the first that a memory has is the one that counts.
TEXT_KEYS: Final = spelt("content", "memory", "page_content", "fact", "text", "value")
HOLDER_KEYS: Final = ("hit", "node", "kwargs")
_METADATA_KEYS = ("metadata", "extra_info")  # the second is LlamaIndex's alias for it
_OTHER_ID_KEYS = ("uuid", "key", "id_", "uuid_")

MAX_ATTRIBUTES: Final = 16
_ATTRIBUTE_NAME = re.compile("[a-z_][a-z0-9_]{0,63}")


class Memory(Shape):
    """One untrusted memory."""

    memory_id: Id | None = Field(None, description="Else uuid, key or id_, else its place.")
    category: str | None = None


class MemoryReader:
    def __init__(self, at: Cursor, attribute_names: list[str]) -> None:
        self._at = at
        self._attribute_keys = {name: spellings.__wrapped__(name) for name in attribute_names}

    def read(self, item: Any) -> ScoredMemory:
        if type(item) is not dict:
            if type(item) is not str:
                raise BadFieldsError([(None, "must be a string or an object")])
            return ScoredMemory(None, None, item)
        if (holder := _holder_key(item)) is None:
            memory = self._read_fields(item)
        elif holder == "hit" and item.get("content") is not None:
            raise BadFieldsError([("hit", "is given beside content; keep one of them")])
        else:
            memory = self._at.within(holder, self._read_fields, item[holder])
            if memory.category is None and isinstance(item.get("category"), str):
                memory.category = item["category"]
        if not self._attribute_keys:
            return memory
        own_id = {"id": memory.memory_id}  # under whichever key it came
        attributes = self._attributes([own_id, item[holder], item] if holder else [own_id, item])
        return AttributedMemory(memory.memory_id, memory.category, memory.content, 0, attributes)

    def _read_fields(self, given: Json) -> ScoredMemory:
        memory = _memory_of(given)
        # Only a warning, since no memory's text may fail a request, not even an empty one.
        for key in () if memory.content else given:
            if given[key] and (usually_holds_text(key) or key in HOLDER_KEYS):
                self._at.warn_omitted(key)
        return memory

    def _attributes(self, objects: list[Json]) -> dict[str, str]:
        places = [
            place
            for own in objects
            for place in (own, *map(own.get, _METADATA_KEYS))
            if type(place) is dict
        ]
        attributes: dict[str, str] = {}
        present = set[str]().union(*places)
        for name, keys in self._attribute_keys.items():
            if not present.isdisjoint(keys):
                for value in (place.get(key) for place in places for key in keys):
                    if isinstance(value, (str, int, float)):
                        attributes.setdefault(name, _as_text(value))
        return attributes


def _holder_key(item: Json) -> str | None:
    """The key that a packer or a retriever has put the memory under."""
    if type(item.get("hit")) is dict:
        return "hit"
    holders = (key for key in HOLDER_KEYS if type(item.get(key)) is dict)
    return None if first_key(item, TEXT_KEYS) else next(holders, None)


def _memory_of(given: Json) -> ScoredMemory:
    memory = validated(Memory, given)
    if (key := _text_key(given)) is None:
        refuse_lost_text(given, Memory, "content")
        raise BadFieldsError([("content", "is required")])
    if not isinstance(given[key], (str, dict, list)):
        raise BadFieldsError([(key, "must be a string, an object or a list")])
    text = _as_text(given[key])
    memory_id = memory.memory_id
    if memory_id is None and (key := _other_id_key(given)):
        memory_id = str(given[key])
    return ScoredMemory(memory_id, memory.category, text)


def _as_text(value: object) -> str:
    # Nothing in a memory may make the request fail, not even NaN.
    return value if isinstance(value, str) else to_json(value, allow_nan=True)


def _text_key(given: Json) -> str | None:
    with_text = (
        key for key in TEXT_KEYS if given.get(key) and type(given[key]) in (str, dict, list)
    )
    return next(with_text, None) or first_key(given, TEXT_KEYS)


def _other_id_key(given: Json) -> str | None:
    return next(
        (k for k in _OTHER_ID_KEYS if type(given.get(k)) in (str, int) and given[k] != ""), None
    )


def place_of(item: Any, field: str) -> list[Step]:
    """Where in `item` a field of the core's memory came from."""
    if type(item) is not dict:
        return []
    if holder := _holder_key(item):
        return [holder, *place_of(item[holder], field)]
    if field == "content":
        return [_text_key(item) or field]
    if field == "memory_id" and not first_key(item, spellings(field)):
        return [_other_id_key(item) or field]
    return [field]


def check_attribute_name(name: object, is_compact: bool) -> str:
    taken = "text" if is_compact else "id"  # which each markup writes by itself
    is_name = isinstance(name, str) and _ATTRIBUTE_NAME.fullmatch(name)
    if not is_name or name in ("nonce", taken, "category"):
        problem = f"must match {_ATTRIBUTE_NAME.pattern}, and not be nonce, {taken} or category"
        raise BadFieldsError([(None, problem)])
    return str(name)


def refuse_lost_memories(packed: Json) -> None:
    """Protobuf leaves an empty list out, and packers add keys of their own, so look at each."""
    for key, value in packed.items():
        items = value if isinstance(value, list) else [value]
        lists_texts = items is value and usually_holds_text(key) and str in map(type, items)
        if lists_texts or any(map(_is_memory, items)):
            raise unread(key, "memories")


def _is_memory(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    return any(isinstance(item.get(key), (str, dict)) for key in TEXT_KEYS + HOLDER_KEYS)
