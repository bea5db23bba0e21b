"""One pass over the turns, which contains all outside text and finds the user's turns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..formatting.calls import Calls
from ..formatting.compact import CompactMarkup
from ..formatting.screening import Screen
from ..formatting.types import OmittedPart, Part, ToolCall, ToolResult
from ..reading.history.found import Author, Denial, FoundCall, FoundResult, FoundTurn
from ..reading.history.unknown_results import unknown_results
from ..reading.request import RequestReader
from .editor import Editor
from .outside_text import OutsideText
from .results import Results
from .user_turns import UserTurn, take_own_blocks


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

    def contain(self, turns: list[FoundTurn]) -> Contained:
        user_turns = []
        for number, turn in enumerate(turns):
            self._outside.turn = ("recent_messages", number, "content")
            author = turn.author()
            if type(turn.content) is not str:
                self._take_calls_and_results(turn, author)
            if author == "user":
                if user_turn := self._take_user_turn(turn, number):
                    user_turns.append(user_turn)
            elif author in ("model", "system"):
                self._warn_of_text(turn)
            elif author != "tool":
                self._escape_content(turn, is_unknown=author == "unknown")
        self._escape_unknown_results(turns)
        had_blocks = any(turn.own_memories for turn in user_turns)
        return Contained(user_turns, had_blocks or self._outside.has_met_own_block)

    def _take_calls_and_results(self, turn: FoundTurn, author: Author) -> None:
        if author == "system":
            return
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
            for text in _texts_of([result], in_results=True):
                self._outside.inspected(text)
        else:
            self._results.contain(result, is_parsed="parsed" in treatments)

    def _take_user_turn(self, turn: FoundTurn, number: int) -> UserTurn | None:
        """None if it holds nothing besides results and their media."""
        parts = [turn.content] if isinstance(turn.content, str) else turn.content
        words = [part for part in parts if part and isinstance(part, str)]
        kinds = set(map(type, parts))
        has_media = OmittedPart in kinds
        user_turn = None
        if turn.places and (words or (has_media and FoundResult not in kinds)):
            contents = [(self._value_at(place[:-1]), str(place[-1])) for place in turn.places]
            user_turn = UserTurn(turn, number, contents, words, has_media)
            take_own_blocks(user_turn, self._markup)
            user_turn.take_fingerprint()
        elif kinds == {FoundResult}:
            return None
        self._escape_content(turn, is_unknown=False)
        return user_turn

    def _escape_content(self, turn: FoundTurn, *, is_unknown: bool) -> None:
        escape = self._editor.escape_unknown if is_unknown else self._editor.escape
        for place in turn.places:
            holder = self._value_at(place[:-1])
            if place[-1] in holder:
                escape(holder, place)
            if turn.speaker and "name" in holder:
                self._editor.escape(holder, (*place[:-1], "name"))

    def _warn_of_text(self, turn: FoundTurn) -> None:
        """What the model or the operator wrote never changes, but may reveal the nonce."""
        content = turn.content
        text = content if isinstance(content, str) else "\n".join(_texts_of(content))
        self._outside.inspected(text)

    def _escape_unknown_results(self, turns: list[FoundTurn]) -> None:
        for number, place in self._reader.unusual_items():
            if turns[number].author() == "system":
                continue
            self._outside.turn = ("recent_messages", number, "content")
            for found in list(unknown_results(self._value_at(place), place, self._editor.settled)):
                self._editor.escape_unknown(self._value_at(found[:-1]), found)


def _texts_of(parts: Iterable[Part], *, in_results: bool = False) -> Iterator[str]:
    for part in parts:
        if isinstance(part, str):
            yield part
        elif isinstance(part, ToolCall):
            yield part.arguments
        elif in_results and isinstance(part, ToolResult):
            content = part.content
            yield from _texts_of(
                [content] if isinstance(content, str) else content, in_results=True
            )
