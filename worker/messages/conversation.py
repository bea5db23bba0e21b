"""One pass over the turns, which contains every result and warns of all text as a context would."""

import math
import re
from collections.abc import Sequence

from ..formatting.assembly import Assembly, Rules, nonce_and_screen
from ..formatting.compact import CompactMarkup
from ..formatting.history import TurnWriter, as_results
from ..formatting.memories import screened_in_order
from ..formatting.tools import write_tools
from ..formatting.trusted_tools import TrustedTools
from ..formatting.types import (
    FormatRequest,
    FormatWarning,
    InvalidRequestError,
    Message,
    Part,
    Problem,
    ToolCall,
    ToolResult,
)
from ..reading.history.found import FoundResult, FoundTurn
from ..reading.history.results import listed
from ..reading.request import RequestReader
from ..wire.json_values import is_json, to_utf8
from .results import Results
from .user_turns import UserTurn

_USER_ROLES = ("user", "human")
_SYSTEM_ROLES = ("system", "developer", "")
_TOOL_ROLES = ("tool", "function")
_BLOCK = re.compile('<ibex_memory nonce="[^<]*+</ibex_memory>')


class Conversation:
    def __init__(self, request: FormatRequest, rules: Rules, reader: RequestReader, room: int):
        self._reader, self._at = reader, reader.at
        self.nonce, self.screen = nonce_and_screen(request, rules, math.inf)
        self.markup = CompactMarkup(self.nonce, rules.forgeries, is_json)
        self.user_turns: list[UserTurn] = []
        self.last_answer = -1  # the number of the model's last turn
        self._results = Results(reader.at, self.markup, self.screen, room)
        self._trusted = TrustedTools(request.trusted_tools)

        directive = self.screen.repair(request.directive, ("directive",)).strip()
        self.notice = rules.notice_for(self.nonce, is_compact=True)
        self.system = f"{directive}\n\n{self.notice}" if directive else self.notice
        self.turns = list(request.recent_messages)
        writer = TurnWriter(self.screen, None, ())
        for number, turn in enumerate(self.turns):
            writer.check(self._contained(turn, number), number)
        memories = request.packed.memories if request.packed else ()
        self.memories = screened_in_order(memories, self.screen)
        write_tools(request.tool_schemas or [], self.screen)
        self.warnings = self.screen.conclude(reader.path_as_sent)
        for place in self._results.loose.uncontained:
            self._at.warn("not_contained", place)

    def reply(self, fields: dict[str, str], memory_lines: list[str]) -> tuple[Assembly, bytes]:
        """An assembly with no sections, and as JSON the system prompt, messages and `fields`."""
        path = self._reader.path_as_sent(("recent_messages",))
        try:
            written, was_broken = to_utf8(
                {"system": self.system, "messages": self._reader.items} | fields
            )
        except ValueError:
            raise InvalidRequestError([Problem(path, "must hold no NaN or infinity")]) from None
        if was_broken and all(warning.code != "broken_unicode" for warning in self.warnings):
            self.warnings.append(FormatWarning("broken_unicode", path))
        return Assembly({}, self.nonce, memory_lines, self.warnings), written

    def _contained(self, turn: Message, number: int) -> Message:
        """Contain a turn's results. Return the turn to warn of, which lacks our own blocks."""
        role = turn.role.strip().lower()
        if role in _SYSTEM_ROLES:
            return turn
        results, content = self._results, turn.content
        results.own_blocks.clear()
        self._contain_results(turn, number, role)
        if role in _USER_ROLES:
            places = turn.places if type(turn) is FoundTurn else [self._content_place(number)]
            self.user_turns.append(UserTurn(number, places, self._at, results.loose.settled))
            after_blocks = self.markup.after_own_blocks
            content = [
                after_blocks(part) if isinstance(part, str) else part for part in listed(content)
            ]
        elif role not in _TOOL_ROLES:
            self.last_answer = number
        elif content:
            content = as_results(content)
        if results.own_blocks:
            content = self._without_own_blocks(content)
        if forged := results.loose.forged:
            content, results.loose.forged = [*listed(content), *forged], []
        return turn if content is turn.content else Message(turn.role, content, turn.speaker)

    def _contain_results(self, turn: Message, number: int, role: str) -> None:
        parts: Sequence[Part] = () if isinstance(turn.content, str) else turn.content
        if type(turn) is FoundTurn:
            parts = turn.results or parts
        elif role in _TOOL_ROLES and not parts:
            parts = [ToolResult(turn.content)]
        for part in parts:
            if isinstance(part, ToolCall):
                self._trusted.note(part)
            elif isinstance(part, FoundResult):
                if self._trusted.gave(part) or part.is_exempt:
                    self._results.leave(part)
                else:
                    self._results.contain(part)
            elif isinstance(part, ToolResult) and not self._trusted.gave(part):
                item = self._at.value_at(self._reader.place_of_turn(number))
                item["content"] = self._results.block(item["content"])

    def _content_place(self, number: int) -> tuple[str | int, ...]:
        return (*self._reader.place_of_turn(number), "content")

    def _without_own_blocks(self, content: str | Sequence[Part]) -> list[Part]:
        parts, own = listed(content), self._results.own_blocks
        for index, part in enumerate(parts):
            if isinstance(part, ToolResult):
                part.content = self._without_own_blocks(part.content)
            elif isinstance(part, str):
                parts[index] = _BLOCK.sub(lambda found: "" if found[0] in own else found[0], part)
        return parts
