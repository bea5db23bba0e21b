"""A tool's text that stays outside any block. Its tags and control tokens are escaped."""

import re
from collections.abc import Callable
from typing import Any

from ..formatting.screening import Screen
from ..formatting.types import Place
from ..reading.cursor import Cursor
from ..reading.history.result_parts import is_file_name, is_text_file
from ..reading.shape import shown

# Letters, beside a space or in a script that may use none.
_PROSE = re.compile(r"[^\W\d]\W?\s|\s\W?[^\W\d]|[^\W\0-\x7f]")

_Change = Callable[[str, Place], str]


class LooseText:
    """Each `escape` method settles a place, and passes over the settled places in it."""

    def __init__(self, at: Cursor, screen: Screen, is_own_block: Callable[[str], bool]) -> None:
        self._at, self._screen, self._is_own_block = at, screen, is_own_block
        self.settled: set[Place] = set()
        self.forged: list[str] = []  # as they were, to be warned of, since no reader saw them
        self._warned: set[Place] = set()
        self._words: set[str] = set()
        self._depth = 0  # of the place that is being settled

    def escape_data(self, place: Place) -> None:
        self._settle(place, lambda text, _: self._screen.escape_tags_and_tokens(text))

    def escape_parsed(self, place: Place) -> None:
        self._settle(place, self._parsed)

    def escape_unknown(self, place: Place) -> None:
        self._settle(place, self._unknown)

    def is_a_word(self, value: object) -> bool:
        """Such as a tool's name, in which there is nothing to escape or to warn of."""
        if type(value) is not str:
            return False
        if value not in self._words:
            if _PROSE.search(value) or self._screen.escape_tags_and_tokens(value) != value:
                return False
            self._words.add(value)
        return True

    def warn(self, place: Place) -> None:
        if place not in self._warned:
            self._warned.add(place)
            steps = (shown(step) if type(step) is str else step for step in place)
            self._at.warn("not_contained", tuple(steps))

    def _parsed(self, text: str, place: Place) -> str:
        # A history stored from the chat form may have our blocks here.
        return text if self._is_own_block(text) else self._escaped(text, place)

    def _unknown(self, text: str, place: Place) -> str:
        if _PROSE.search(text) and not is_file_name(place, self._at):
            self.warn(place[: self._depth + 2])
        return self._escaped(text, place)

    def _escaped(self, text: str, place: Place) -> str:
        if is_text_file(text, place, self._at):
            self.warn(place[: self._depth + 2])
        if (escaped := self._screen.escape_tags_and_tokens(text)) != text:
            self.forged.append(text)
        return escaped

    def _settle(self, place: Place, change: _Change) -> None:
        holder, key, self._depth = self._at.value_at(place[:-1]), place[-1], len(place)
        if type(key) is int or key in holder:
            holder[key] = self._changed(holder[key], place, change)
        self.settled.add(place)

    def _changed(self, value: Any, place: Place, change: _Change) -> Any:
        if place in self.settled:
            return value
        if type(value) is str:
            return change(value, place)
        if type(value) is list:
            return [self._changed(item, (*place, n), change) for n, item in enumerate(value)]
        if type(value) is not dict:
            return value
        members: dict[str, Any] = {}
        for key, member in value.items():
            new_key = key if self.is_a_word(key) else change(key, place)
            while new_key != key and (new_key in value or new_key in members):
                new_key += f" {len(members)}"  # or one value would replace another
            members[new_key] = self._changed(member, (*place, key), change)
        return members
