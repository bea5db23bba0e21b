"""Blocks of ours in a user's turn, as in a view that is fed back or a history stored with them."""

import json

from ..formatting.compact import BEFORE_THE_TURN, CompactMarkup
from ..formatting.text import repair_surrogates
from ..reading.history.found import FoundTurn
from ..reading.history.results import listed
from ..reading.history.user_content import text_slots_in
from ..reading.memories import ATTRIBUTE_NAME
from ..reading.shape import Json
from .memory import Memory


def take_own_blocks(
    turn: FoundTurn, contents: list[tuple[Json, str]], markup: CompactMarkup
) -> list[Memory]:
    """Take them out of the turn, both as it was read and in the JSON, and return their memories."""
    memories: list[Memory] = []
    for holder, key in contents:
        for text_holder, text_key in text_slots_in(holder, key):
            found, text_holder[text_key] = _split(text_holder[text_key], markup)
            memories += found
        if memories and type(parts := holder.get(key)) is list:
            empty_part = turn.text_part("", holder, parts)
            parts[:] = [part for part in parts if not _is_like(part, empty_part)]
    typed = (_split(p, markup)[1] if type(p) is str else p for p in listed(turn.content))
    turn.content = list(filter(None, typed))
    return memories


def _is_like(part: object, empty_part: object) -> bool:
    """Providers refuse an empty text part, also one with a cache mark on it."""
    if type(part) is dict and type(empty_part) is dict:
        return empty_part.items() <= part.items()
    return part == empty_part


def _split(text: str, markup: CompactMarkup) -> tuple[list[Memory], str]:
    """The memories in the blocks that `text` starts with, and the rest of it."""
    memories: list[Memory] = []
    start = 0
    while text.startswith(markup.opener, start):
        closer = text.find(markup.closer, start)
        end = closer + len(markup.closer)
        if closer < 0 or not (end == len(text) or text.startswith(BEFORE_THE_TURN, end)):
            break
        found = list(map(_memory_in, text[start + len(markup.opener) : closer].split("\n")))
        if None in found:
            break
        memories += filter(None, found)
        start = end + len(BEFORE_THE_TURN)
    return memories, text[start:]


def _memory_in(line: str) -> Memory | None:
    """None unless it is a line that we could have written."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    fields = value if type(value) is dict else {"text": value}
    are_strings = all(type(member) is str for member in fields.values())
    if not (are_strings and "text" in fields and all(map(ATTRIBUTE_NAME.fullmatch, fields))):
        return None
    fields = {name: repair_surrogates(member) for name, member in fields.items()}
    category = fields.pop("category", None)
    text = fields.pop("text")
    return Memory(None, category, text, tuple(fields.items()))
