"""One pass over the turns, which contains all outside text and finds the user's turns."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..formatting.calls import Calls
from ..formatting.compact import CompactMarkup
from ..formatting.screening import Screen
from ..formatting.types import Message, Part, Place, ToolCall
from ..reading.history.found import Denial, FoundCall, FoundResult, FoundTurn
from ..reading.history.results import listed
from ..reading.history.unknown_results import unknown_results
from ..reading.request import RequestReader
from ..reading.usual_forms import with_places
from .editor import Editor
from .outside_text import OutsideText
from .results import Results
from .user_turns import UserTurn, user_turn_of
from .usual_turns import UsualTurns


@dataclass(slots=True, repr=False)
class Contained:
    user_turns: list[UserTurn]
    had_own_blocks: bool


class Containment:
    def __init__(self, reader: RequestReader, screen: Screen, markup: CompactMarkup) -> None:
        self._reader = reader
        self._value_at = reader.at.value_at
        self._markup = markup
        self._calls = Calls(reader.options.trusted_tools)
        self._outside = OutsideText(screen, markup)
        self._editor = Editor(reader.at, self._outside)
        self._results = Results(reader.at, self._editor)
        self._usual = UsualTurns(reader, self._calls, self._outside, self._editor)
        self._unusual_items = reader.unusual_items()
        self._user_turns: list[UserTurn] = []

    def contain(self, turns: list[Message]) -> Contained:
        """A usual turn that needs its places is replaced in `turns` by one that has them."""
        for number, turn in enumerate(turns):
            self._outside.turn_number = number
            if isinstance(turn, FoundTurn):
                self._take(turn, number)
            elif not self._take_usual(turn, number):
                turns[number] = found = with_places(turn, *self._reader.item_of(number))
                self._take(found, number)
        self._outside.warn_of_unchanged()
        had_blocks = any(turn.own_memories for turn in self._user_turns)
        return Contained(self._user_turns, had_blocks or self._outside.has_met_own_block)

    def _take_usual(self, turn: Message, number: int) -> bool:
        if turn.role == "assistant":
            return self._usual.take_answer(turn)
        if turn.role == "user" and (user_turn := self._usual.plain_user_turn(turn, number)):
            self._user_turns.append(user_turn)
            return True
        return turn.role in ("tool", "user") and self._usual.take_lone_result(turn, number)

    def _take(self, turn: FoundTurn, number: int) -> None:
        author = turn.author()
        if author == "system":
            self._note_unchanged(turn.content)
            return
        if type(turn.content) is not str:
            self._take_calls_and_results(turn)
        if author == "user" and (
            found := user_turn_of(turn, number, self._reader.at, self._markup)
        ):
            self._user_turns.append(found)
        if number in self._unusual_items:
            self._escape_unknown_results(self._unusual_items[number])
        if author == "model":
            self._note_unchanged(turn.content)
        elif author == "unknown" or (author != "tool" and _is_more_than_results(turn)):
            self._escape_content(turn, is_unknown=author == "unknown")

    def _take_calls_and_results(self, turn: FoundTurn) -> None:
        if turn.results:
            for part in turn.content:
                if type(part) is Denial:
                    self._calls.note_denial(part.call_id)
        for part in turn.results or turn.content:
            if type(part) is FoundResult:
                self._take_result(part)
            elif type(part) is FoundCall:
                self._calls.note(part, part.result_treatment)
            elif type(part) is ToolCall:
                self._calls.note(part)
            elif type(part) is Denial:
                self._calls.note_denial(part.call_id)

    def _take_result(self, result: FoundResult) -> None:
        treatments = (result.treatment, self._calls.treatment_of(result))
        if "exempt" in treatments or "trusted" in treatments:
            self._editor.settled.add(result.place)
            self._note_unchanged(result.content)
        else:
            self._results.contain(result, is_parsed="parsed" in treatments)

    def _escape_content(self, turn: FoundTurn, *, is_unknown: bool) -> None:
        escape = self._editor.escape_unknown if is_unknown else self._editor.escape
        for place in turn.places:
            holder = self._value_at(place[:-1])
            if place[-1] in holder:
                escape(holder, place)
            if turn.speaker and "name" in holder:
                self._editor.escape(holder, (*place[:-1], "name"))

    def _note_unchanged(self, content: str | Sequence[Part]) -> None:
        for part in listed(content):
            if isinstance(part, str):
                self._outside.note_unchanged(part)
            elif isinstance(part, ToolCall):
                self._outside.note_unchanged(part.arguments)

    def _escape_unknown_results(self, item: Place) -> None:
        for place in list(unknown_results(self._value_at(item), item, self._editor.settled)):
            self._editor.escape_unknown(self._value_at(place[:-1]), place)


def _is_more_than_results(turn: FoundTurn) -> bool:
    return bool(turn.speaker) or set(map(type, listed(turn.content))) != {FoundResult}
