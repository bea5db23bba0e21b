"""Change the strings at a place in the request's JSON, each only once."""

from collections.abc import Callable
from typing import Any

from ..formatting.types import Place, Step
from ..reading.cursor import Cursor
from ..reading.history.result_parts import is_file_name, is_text_file
from ..reading.lost_text import holds_words
from ..reading.shape import shown, spelt
from .outside_text import OutsideText

_Change = Callable[[str, Place], str]  # from a string and its place to what replaces it
# Their values recur, so each is checked only once.
_LABEL_KEYS = {*spelt("type", "name", "part_kind", "tool_name", "state", "status")}
_LEVELS_NAMED = 2  # in a warning. Keys that lie deeper are likely to be the tool's own text.


class Editor:
    """Each method settles a place, and passes over the places in it that are settled already."""

    def __init__(self, cursor: Cursor, outside: OutsideText) -> None:
        self._cursor = cursor
        self._outside = outside
        self.settled: set[Place] = set()
        self._uncontained: set[Place] = set()
        self._harmless: set[str] = set()  # such as keys and tools' names, which recur
        self._depth = 0  # of the place that is being settled

    def quote(self, holder: Any, place: Place) -> None:
        holder[place[-1]] = self._outside.quoted(holder[place[-1]])
        self.settled.add(place)

    def escape(self, holder: Any, place: Place) -> None:
        if self._outside.is_all_plain(holder[place[-1]]):
            self.settled.add(place)
        else:
            self._settle(holder, place, lambda text, _: self._outside.escaped(text))

    def escape_parsed(self, holder: Any, place: Place) -> None:
        self._settle(holder, place, self._parsed)

    def escape_unknown(self, holder: Any, place: Place) -> None:
        """For text that we cannot tell how to contain, so that the caller is warned of prose."""
        self._settle(holder, place, self._unknown)

    def _parsed(self, text: str, place: Place) -> str:
        if is_text_file(text, place, self._cursor):
            self._warn_uncontained(place)
        return self._outside.escaped(self._outside.unwrapped(text))

    def _unknown(self, text: str, place: Place) -> str:
        is_prose = holds_words(text) and not is_file_name(place, self._cursor)
        if is_prose or is_text_file(text, place, self._cursor):
            self._warn_uncontained(place)
        return self._outside.escaped(text)

    def _warn_uncontained(self, place: Place) -> None:
        named = place[: self._depth + _LEVELS_NAMED]
        if named not in self._uncontained:
            self._uncontained.add(named)
            steps = [shown(step) if type(step) is str else step for step in named]
            self._cursor.warn("not_contained", tuple(steps))

    def _settle(self, holder: Any, place: Place, change: _Change) -> None:
        if place not in self.settled:
            self._depth = len(place)
            self._change_all(holder, place[-1], place, change)
            self.settled.add(place)

    def _change_all(self, holder: Any, key: Step, place: Place, change: _Change) -> None:
        value = holder[key]
        if type(value) is str:
            holder[key] = change(value, place)
        elif type(value) in (list, dict):
            for inner_key, member in value.items() if type(value) is dict else enumerate(value):
                if not member or (inner_key in _LABEL_KEYS and self._is_label(member)):
                    continue
                if (inner_place := (*place, inner_key)) not in self.settled:
                    self._change_all(value, inner_key, inner_place, change)
            if type(value) is dict and not self._harmless.issuperset(value):
                holder[key] = self._with_keys_changed(value, place, change)

    def _is_label(self, value: object) -> bool:
        return type(value) is str and self.is_harmless(value)

    def _with_keys_changed(self, value: dict[str, Any], place: Place, change: _Change) -> Any:
        members: dict[str, Any] = {}
        for key, member in value.items():
            new_key = key if self.is_harmless(key) else change(key, place)
            while new_key != key and (new_key in value or new_key in members):
                new_key += f" {len(members)}"  # or one value would replace another
            members[new_key] = member
        return value if members.keys() == value.keys() else members

    def is_harmless(self, word: str) -> bool:
        """Whether there is nothing in it to escape or to warn of."""
        if word not in self._harmless:
            if holds_words(word) or not self._outside.is_plain(word):
                return False
            self._harmless.add(word)
        return True
