"""Where the texts and the media are in a user's turn, by the keys that all formats use for them."""

from collections.abc import Collection, Iterator
from typing import Any

from ...formatting.types import Step
from ..shape import Json, spelt

Slot = tuple[Any, Step]  # a list or an object, and the key of a value in it

_TEXT_KEYS = {"content", "parts", "text", "transcript"}
# A view's state holds hashes of what is under these.
_MEDIA_KEYS = {
    *spelt("data", "bytes", "base64", "blob", "image", "images", "url", "uri"),
    *spelt("image_url", "file_data", "file_id", "file_uri", "file_url"),
}
_RESULT_KEYS = {*spelt("tool_use_id", "tool_call_id", "tool_result", "function_response")}


def text_slots_in(turn: Json, content_key: str) -> Iterator[Slot]:
    if content_key in turn:
        yield from _strings(turn, content_key, content_key, _TEXT_KEYS)


def media_in(turn: Json, content_key: str) -> Iterator[str]:
    """Its data or its addresses. Ollama gives images beside the content."""
    for name in turn.keys() & {content_key, "images"}:
        yield from (holder[key] for holder, key in _strings(turn, name, name, _MEDIA_KEYS))


def _strings(holder: Any, key: Step, name: str, wanted: Collection[str]) -> Iterator[Slot]:
    """Outside any tool's result. An item of a list goes by the list's name."""
    value = holder[key]
    if type(value) is str and name in wanted:
        yield holder, key
    elif type(value) is list:
        for index in range(len(value)):
            yield from _strings(value, index, name, wanted)
    elif type(value) is dict and not any(map(value.get, _RESULT_KEYS)):
        for inner_key in value:
            yield from _strings(value, inner_key, inner_key, wanted)
