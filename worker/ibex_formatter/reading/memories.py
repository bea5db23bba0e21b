"""A memory as any store returns it, read with one table of names."""

import re
from typing import Any, Final

from pydantic import Field

from ..formatting.types import SKIPPED_MEMORY, AttributedMemory, ScoredMemory, Step
from ..wire.errors import BadFieldsError
from ..wire.json_values import to_json
from .cursor import Cursor
from .lost_text import may_hold_text, reads_as_prose, refuse_lost_text, usually_holds_text
from .shape import Id, Json, Shape, first_key, shown, spellings, spelt, validated

# In each, the first that a memory has is the one that counts.
_MAIN_TEXT_KEYS = spelt("content", "memory", "page_content", "fact", "text", "value")
_RESOURCE_KEYS = spelt("text_resource")  # LlamaIndex's, which holds `text`
_LAST_TEXT_KEYS = spelt("chunk_text", "document")
TEXT_KEYS: Final = (*_MAIN_TEXT_KEYS, "chunk", "summary", *_RESOURCE_KEYS, *_LAST_TEXT_KEYS)
HOLDER_KEYS: Final = ("hit", "node", "kwargs")
_METADATA_KEYS = ("metadata", "extra_info", "value")  # the second is LlamaIndex's alias
RECORD_KEYS: Final = ("payload", "properties", "fields", "metadata")  # vector stores' own
_OTHER_ID_KEYS = ("uuid", "key", "id_", "uuid_")

# What a packer reports beside its choice.
_LEFT_OUT = re.compile("dropped|skipped|excluded|rejected|omitted|warnings")

MAX_ATTRIBUTES: Final = 16
ATTRIBUTE_NAME: Final = re.compile("[a-z_][a-z0-9_]{0,63}")


class Memory(Shape):
    """One untrusted memory."""

    memory_id: Id | None = Field(None, description="Else uuid, key or id_, else its place.")
    category: str | None = None


class MemoryReader:
    def __init__(self, at: Cursor, attribute_names: list[str]) -> None:
        self._at = at
        self._attribute_keys = {name: spellings.__wrapped__(name) for name in attribute_names}
        self._shown_keys = {"category"}.union(*self._attribute_keys.values())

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
        if memory is SKIPPED_MEMORY:
            return memory
        if holder and memory.category is None and isinstance(item.get("category"), str):
            memory.category = item["category"]
        if not self._attribute_keys:
            return memory
        own_id = {"id": memory.memory_id}  # under whichever key it came
        attributes = self._attributes([own_id, item[holder], item] if holder else [own_id, item])
        return AttributedMemory(memory.memory_id, memory.category, memory.content, 0, attributes)

    def _read_fields(self, given: Json) -> ScoredMemory:
        if (memory := _memory_of(given)) is SKIPPED_MEMORY:
            self._at.warn_omitted()
            return memory
        # Only a warning, since no memory's text may fail a request, not even an empty one.
        for key in () if memory.content else given:
            if given[key] and (usually_holds_text(key) or key in HOLDER_KEYS):
                self._at.warn_omitted(key)
        record = _record_key(given)
        for key, value in (given[record] if record else given).items():
            is_longer = reads_as_prose(value) and len(value) > len(memory.content)
            if is_longer and may_hold_text(key) and key not in self._shown_keys:
                self._at.warn_omitted(*filter(None, [record, shown(key)]))
        return memory

    def _attributes(self, objects: list[Json]) -> dict[str, str]:
        places = [
            place
            for own in objects
            for place in (own, *map(own.get, (*_METADATA_KEYS, _record_key(own) or "")))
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
    return None if first_key(item, _MAIN_TEXT_KEYS) else next(holders, None)


def _memory_of(given: Json) -> ScoredMemory:
    memory = validated(Memory, given)
    record = given[record_key] if (record_key := _record_key(given)) else given
    if (key := _text_key(record)) is None:
        if not given.keys().isdisjoint(TEXT_KEYS):  # its text is null
            return SKIPPED_MEMORY
        refuse_lost_text(given, Memory, "content")
        raise BadFieldsError([("content", "is required")])
    if (value := _text_under(record, key)) is None:
        return SKIPPED_MEMORY
    if not isinstance(value, (str, dict, list)):
        raise BadFieldsError([(key, "must be a string, an object or a list")])
    text = _as_text(value)
    memory_id = memory.memory_id
    if memory_id is None and (key := _other_id_key(given)):
        memory_id = str(given[key])
    return ScoredMemory(memory_id, memory.category, text)


def _record_key(given: Json) -> str | None:
    """For a memory with no text of its own."""
    if first_key(given, TEXT_KEYS):
        return None
    records = (key for key in RECORD_KEYS if type(given.get(key)) is dict)
    return next((key for key in records if first_key(given[key], TEXT_KEYS)), None)


def _text_under(given: Json, key: str) -> object:
    is_resource = key in _RESOURCE_KEYS and isinstance(given[key], dict)
    return given[key].get("text") if is_resource else given[key]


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
        record = _record_key(item)
        return [record, *place_of(item[record], field)] if record else [_text_key(item) or field]
    if field == "memory_id" and not first_key(item, spellings(field)):
        return [_other_id_key(item) or field]
    return [field]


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
        return _is_memory(value)
    lists_texts = usually_holds_text(key) and str in map(type, value)
    lists_prose = any(map(reads_as_prose, value)) and may_hold_text(key)
    return lists_texts or lists_prose or any(map(_is_memory, value))


def _is_memory(item: object) -> bool:
    if not isinstance(item, dict):
        return False
    return any(isinstance(item.get(key), (str, dict)) for key in TEXT_KEYS + HOLDER_KEYS)
