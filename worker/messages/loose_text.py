"""A tool's text that stays outside any block. Its tags and control tokens are escaped."""

from collections.abc import Callable
from typing import Any

from ..formatting import forgery
from ..formatting.screening import Screen
from ..formatting.text import remove_hidden, repair_surrogates
from ..formatting.types import Place
from ..reading.cursor import Cursor

_Change = Callable[[str, Place], str]


class LooseText:
    """Each `escape` method settles a place, and passes over those in it that are settled."""

    def __init__(self, at: Cursor, screen: Screen, is_own_block: Callable[[str], bool]) -> None:
        self._at, self._screen, self._is_own_block = at, screen, is_own_block
        self.settled: set[Place] = set()
        self.uncontained: dict[Place, None] = {}  # a set that keeps order
        self.forged: list[str] = []  # as they were, since no reader has seen them

    def escape_data(self, place: Place) -> None:
        self._settle(place, self._escaped)

    def escape_parsed(self, place: Place) -> None:
        self._settle(place, self._unless_ours)

    def escape_unknown(self, place: Place) -> None:
        self._settle(place, self._unread)

    def _escaped(self, text: str, _place: Place) -> str:
        imitations = self._screen.forgeries.in_schema
        if imitations.is_plain(text):
            return text
        text = repair_surrogates(remove_hidden(text) if self._screen.harden else text)
        text = imitations.escape(text)
        return forgery.replace_tag_starts(text, "&lt;") if "<" in text else text

    def _unless_ours(self, text: str, place: Place) -> str:
        """A stored history may hold blocks here, from a release that wrapped such text."""
        return text if self._is_own_block(text) else self._unread(text, place)

    def _unread(self, text: str, place: Place) -> str:
        if (escaped := self._escaped(text, place)) != text:
            self.forged.append(text)
        return escaped

    def _settle(self, place: Place, change: _Change) -> None:
        holder = self._at.value_at(place[:-1])
        holder[place[-1]] = self._changed(holder[place[-1]], place, change)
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
            new_key = change(key, place)
            while new_key != key and (new_key in value or new_key in members):
                new_key += f" {len(members)}"  # or one value would replace another
            members[new_key] = self._changed(member, (*place, key), change)
        return members
