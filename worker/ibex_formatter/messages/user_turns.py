"""A user's turn in the request's JSON: what it says, and where a block of memories goes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..formatting.compact import BEFORE_THE_TURN, CompactMarkup
from ..formatting.forgery import escape_tags
from ..formatting.types import OmittedPart, Step
from ..reading.cursor import Cursor
from ..reading.history.found import Caption, FoundResult, FoundTurn
from ..reading.history.results import listed
from ..reading.history.user_content import media_in
from ..reading.shape import Json
from .memory import Memory
from .own_blocks import take_own_blocks


@dataclass(slots=True, repr=False)
class UserTurn:
    found: FoundTurn
    number: int  # among all turns
    contents: list[tuple[Json, str]]  # each object that holds its content, with the key
    fingerprint: list[str]  # its words and its media, by which it is known again
    own_memories: list[Memory]  # from blocks that it held already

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


def user_turn_of(
    turn: FoundTurn, number: int, cursor: Cursor, markup: CompactMarkup
) -> UserTurn | None:
    """None if it holds nothing besides results and their media. Call it before any escaping."""
    parts = listed(turn.content)
    kinds = set(map(type, parts))
    has_media = OmittedPart in kinds
    has_words = any(issubclass(kind, str) for kind in kinds - {Caption})
    if not turn.places or not (has_words or (has_media and FoundResult not in kinds)):
        return None
    contents = [(cursor.value_at(place[:-1]), str(place[-1])) for place in turn.places]
    fingerprint = _words_in(turn)
    own_memories = []
    if "<" in "".join(fingerprint):
        own_memories = take_own_blocks(turn, contents, markup)
        fingerprint = list(map(escape_tags, _words_in(turn)))
    if has_media:
        fingerprint += sorted(media for content in contents for media in media_in(*content))
    return UserTurn(turn, number, contents, fingerprint, own_memories)


def _words_in(turn: FoundTurn) -> list[str]:
    parts = listed(turn.content)
    return [part for part in parts if part and isinstance(part, str) and type(part) is not Caption]
