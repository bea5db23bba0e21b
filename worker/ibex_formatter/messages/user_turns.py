"""A user's turn in the request's JSON: where a block of memories goes, and what it held before."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..formatting.compact import BEFORE_THE_TURN, CompactMarkup
from ..formatting.forgery import escape_tags
from ..formatting.types import Place, Step
from ..reading.history.found import Caption, FoundTurn
from ..reading.history.user_content import media_in, text_slots_in
from ..reading.shape import Json
from .memory import Memory, memories_in_lines


@dataclass(slots=True, repr=False)
class UserTurn:
    found: FoundTurn
    number: int  # among all turns
    contents: list[tuple[Json, str]]  # each object that holds its content, with the key
    words: list[str]  # as they were typed
    has_media: bool
    own_memories: list[Memory] = field(default_factory=list)  # from blocks that it held already
    fingerprint: list[str] = field(default_factory=list)

    @property
    def place(self) -> Place:
        return self.found.places[0]

    def take_fingerprint(self) -> None:
        """What the turn says, by which it is known again. Call it before anything is escaped."""
        self.fingerprint = [escape_tags(text) for text in self.words if type(text) is not Caption]
        if self.has_media:
            self.fingerprint += sorted(m for slot in self.contents for m in media_in(*slot))

    def show(self, block: str) -> None:
        """Put the block before the user's first words or, if there are none, in a last part."""
        for holder, key in self._own_words():
            holder[key] = block + BEFORE_THE_TURN + holder[key]
            return
        holder, key = self.contents[-1]
        if content := holder.get(key):
            parts = content if type(content) is list else [content]
            holder[key] = [*parts, self.found.text_part(block, holder, parts)]
        else:
            holder[key] = block

    def _own_words(self) -> Iterator[tuple[Any, Step]]:
        for holder, key in self._parts():
            part = holder[key]
            if type(part) is str and part:
                yield holder, key
            elif type(part) is dict:
                inner_key = self.found.key_of_words(part)
                if inner_key and part.get(inner_key) and type(part[inner_key]) is str:
                    yield part, inner_key

    def _parts(self) -> Iterator[tuple[Any, Step]]:
        for holder, key in self.contents:
            if type(content := holder.get(key)) is list:
                yield from ((content, index) for index in range(len(content)))
            elif content:
                yield holder, key


def take_own_blocks(turn: UserTurn, markup: CompactMarkup) -> None:
    """Take the blocks of ours out of a turn that was stored with them, and keep their memories."""
    if not any(text.startswith(markup.opener) for text in turn.words):
        return
    for holder, key in turn.contents:
        for inner_holder, inner_key in text_slots_in(holder, key):
            memories, inner_holder[inner_key] = _split(inner_holder[inner_key], markup)
            turn.own_memories += memories
        if type(parts := holder.get(key)) is list:
            empty_part = turn.found.text_part("", holder, parts)
            parts[:] = [part for part in parts if part != empty_part]
    is_caption = [type(text) is Caption for text in turn.words]
    typed = [_split(text, markup)[1] for text in turn.words]
    turn.words = [text for text, skip in zip(typed, is_caption, strict=True) if text and not skip]


def _split(text: str, markup: CompactMarkup) -> tuple[list[Memory], str]:
    """The memories in the blocks that `text` starts with, and the rest of it."""
    memories: list[Memory] = []
    start = 0
    while text.startswith(markup.opener, start):
        closer = text.find(markup.closer, start)
        end = closer + len(markup.closer)
        if closer < 0 or not (end == len(text) or text.startswith(BEFORE_THE_TURN, end)):
            break
        if not (found := memories_in_lines(text[start + len(markup.opener) : closer])):
            break
        memories += found
        start = end + len(BEFORE_THE_TURN)
    return memories, text[start:]
