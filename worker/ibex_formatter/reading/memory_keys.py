"""The one table of names by which any store's memory is read, and the search of a memory by it."""

from dataclasses import dataclass
from typing import Final

from ..formatting.memories import MAX_LABEL_LENGTH
from ..formatting.text import as_one_clean_line
from .shape import Json, first_key, spelt

# In each, the first that a memory has is the one that counts.
_MAIN_TEXT_KEYS = spelt("content", "memory", "page_content", "fact", "text", "value")
_RESOURCE_KEYS = spelt("text_resource")  # LlamaIndex's, which holds `text`
_LAST_TEXT_KEYS = spelt("chunk_text", "document")
TEXT_KEYS: Final = (*_MAIN_TEXT_KEYS, "chunk", "summary", *_RESOURCE_KEYS, *_LAST_TEXT_KEYS)
HOLDER_KEYS: Final = ("hit", "node", "kwargs", "memory")
RECORD_KEYS: Final = ("payload", "properties", "fields", "metadata")  # vector stores' own
METADATA_KEYS: Final = ("metadata", "extra_info", "value")  # the second is LlamaIndex's alias
_MAIN_ID_KEYS = spelt("memory_id")
_ID_KEYS = (*_MAIN_ID_KEYS, "uuid", "key", "id_", "uuid_", "_id", *spelt("memory_record_id"))

# When a fact stopped being true, or else when its store learnt that it had.
RETIRED_NAMES: Final = ("invalid_at", "expired_at")
_RETIRED_KEYS = frozenset(spelt(*RETIRED_NAMES))
MAY_SHOW_RETIREMENT: Final = _RETIRED_KEYS.union(METADATA_KEYS)


@dataclass(slots=True, repr=False)
class Layout:
    """Where in one item of the list a memory's parts are."""

    holders: list[str]  # the keys that lead from the item to `fields`
    objects: list[Json]  # `fields`, and then each object around it
    fields: Json
    record_key: str | None  # for a memory with no text of its own
    record: Json  # what is under that key, or else `fields`
    text_key: str | None  # in `record`


def layout_of(item: Json) -> Layout:
    holders, objects = [], [item]
    if holder := _holder_key(item):
        holders.append(holder)
        objects.insert(0, item[holder])
    if _holds_a_whole_memory(objects[0]):
        holders.append("memory")
        objects.insert(0, objects[0]["memory"])
    fields = objects[0]
    record_key = _record_key(fields)
    record = fields[record_key] if record_key else fields
    return Layout(holders, objects, fields, record_key, record, _text_key(record))


def _holder_key(item: Json) -> str | None:
    """The key that a packer or a retriever has put the memory under."""
    if type(item.get("hit")) is dict:
        return "hit"
    if first_key(item, _MAIN_TEXT_KEYS):
        return None
    return next((key for key in HOLDER_KEYS if type(item.get(key)) is dict), None)


def _holds_a_whole_memory(item: Json) -> bool:
    """Whether `memory` is an object with a text of its own, and not data that is the text."""
    held = item.get("memory")
    if type(held) is not dict or item.get("content") or not _has_usable_labels(held):
        return False
    record = held[record_key] if (record_key := _record_key(held)) else held
    if key := _text_key(record):
        return isinstance(text_under(record, key), str | dict | list | None)
    return has_null_text(held)


def _has_usable_labels(given: Json) -> bool:
    ids = [given[key] for key in _MAIN_ID_KEYS if given.get(key) is not None]
    category = given.get("category")
    has_usable_category = category is None or _is_a_label(category)
    return has_usable_category and len(ids) <= 1 and all(map(_can_be_an_id, ids))


def has_null_text(without_text: Json) -> bool:
    """Vertex leaves an empty `fact` out, so its records are known by their name and scope."""
    is_from_vertex = "name" in without_text and type(without_text.get("scope")) is dict
    return is_from_vertex or not without_text.keys().isdisjoint(TEXT_KEYS)


def _record_key(given: Json) -> str | None:
    if any(given.get(key) not in (None, "") for key in TEXT_KEYS):
        return None
    records = (key for key in RECORD_KEYS if type(given.get(key)) is dict)
    return next((key for key in records if first_key(given[key], TEXT_KEYS)), None)


def _text_key(given: Json) -> str | None:
    for key in TEXT_KEYS:
        if given.get(key) and type(given[key]) in (str, dict, list):
            return key
    return first_key(given, TEXT_KEYS)


def text_under(record: Json, key: str) -> object:
    value = record[key]
    if type(value) is not dict:
        return value
    text = value.get("text")
    is_only_text = value.keys() == {"text"} and (text is None or type(text) is str)
    return text if key in _RESOURCE_KEYS or (key == "content" and is_only_text) else value


def find_id(layout: Layout) -> tuple[list[str], str] | None:
    """The keys that lead from the item to the memory's id, and the id."""
    holders = layout.holders
    searches = [(holders, layout.fields, _ID_KEYS)]
    if holders[-1:] == ["memory"]:
        searches.append((holders[:-1], layout.objects[1], _ID_KEYS))
        searches.append((holders, layout.fields, ("name",)))
    for path, given, keys in searches:
        for key in keys:
            if key in given and _can_be_an_id(given[key]):
                return [*path, key], str(given[key])
    return None


def _can_be_an_id(value: object) -> bool:
    """A store's key may be any text, which must not make the request fail."""
    return type(value) is int or _is_a_label(value)


def _is_a_label(value: object) -> bool:
    if type(value) is not str:
        return False
    return 0 < len(value) <= MAX_LABEL_LENGTH and as_one_clean_line(value) == value


def may_be_retired(given: Json) -> bool:
    """A quick test of an object and its metadata, which spares most memories a search."""
    for key in METADATA_KEYS:
        if key in given and type(given[key]) is dict and not _RETIRED_KEYS.isdisjoint(given[key]):
            return True
    return not _RETIRED_KEYS.isdisjoint(given)
