"""One pass over the turns, which contains every result and warns of all text as a context would."""

import math
import re
from collections.abc import Sequence

from ..formatting.assembly import Assembly, Rules, nonce_and_screen
from ..formatting.compact import CompactMarkup
from ..formatting.history import TOOL_ROLES, as_results, warn_of_turns
from ..formatting.memories import screened_in_order
from ..formatting.tools import write_tools
from ..formatting.types import (
    FormatRequest,
    FormatWarning,
    InvalidRequestError,
    Message,
    OmittedPart,
    Part,
    Place,
    Problem,
    ToolCall,
    ToolResult,
)
from ..reading.history.found import FoundResult, FoundTurn, Output
from ..reading.history.results import listed
from ..reading.request import RequestReader
from ..wire.json_values import is_json, to_utf8
from .exemptions import Exemptions
from .results import Results
from .unknown_results import unknown_results
from .user_turns import UserTurn

_USER_ROLES = ("user", "human")
_MODEL_ROLES = ("assistant", "model", "ai", "agent", "bot", "chatbot")
_KNOWN_ROLES = {*_USER_ROLES, *_MODEL_ROLES, *TOOL_ROLES}
_SYSTEM_ROLES = ("system", "developer", "")
_BLOCK = re.compile('<ibex_memory nonce="[^<]*+</ibex_memory>')


class Conversation:
    def __init__(self, request: FormatRequest, rules: Rules, reader: RequestReader, room: int):
        self.reader, self._at = reader, reader.at
        self.nonce, self.screen = nonce_and_screen(request, rules, math.inf)
        self.markup = CompactMarkup(self.nonce, rules.forgeries, is_json)
        self.results = Results(reader.at, self.markup, self.screen, room, reader.options.view)
        self._exemptions = Exemptions(request.trusted_tools, reader.fields.tool_schemas)
        directive = self.screen.repair(request.directive, ("directive",)).strip()
        self.notice = rules.notice_for(self.nonce, is_compact=True)
        self.system = f"{directive}\n\n{self.notice}" if directive else self.notice

        self.turns = list(request.recent_messages)
        self.user_turns: list[UserTurn] = []
        self.last_answer = -1  # the number of the model's last turn
        self.had_blocks = False
        self._go_through_turns()
        warn_of_turns(self.turns, self.screen)
        memories = request.packed.memories if request.packed else ()
        self.memories = screened_in_order(memories, self.screen)
        write_tools(request.tool_schemas or [], self.screen)
        self.warnings = self.screen.conclude(reader.path_as_sent)

    def reply(self, memory_lines: list[str], **fields: str) -> tuple[Assembly, bytes]:
        """An assembly with no sections, and as JSON the system prompt, messages and `fields`."""
        path = self.reader.history_key
        try:
            body = {"system": self.system, "messages": self.reader.items, **fields}
            written, was_broken = to_utf8(body)
        except ValueError:
            raise InvalidRequestError([Problem(path, "must hold no NaN or infinity")]) from None
        if was_broken and all(warning.code != "broken_unicode" for warning in self.warnings):
            self.warnings.append(FormatWarning("broken_unicode", path))
        return Assembly({}, self.nonce, memory_lines, self.warnings), written

    def _go_through_turns(self) -> None:
        loose = self.results.loose
        for number, turn in enumerate(self.turns):
            if (role := turn.role.strip().lower()) in _SYSTEM_ROLES:
                continue
            if type(turn.content) is not str or role in TOOL_ROLES:
                self._contain(turn, number, role)
            if role in _USER_ROLES:
                self._note_user_turn(turn, number)
            elif role not in TOOL_ROLES:
                self.last_answer = number
            if type(turn) is FoundTurn or role not in _KNOWN_ROLES:
                self._escape_unknown(turn, number, role)
            if loose.forged:
                turn.content, loose.forged = [*listed(turn.content), *loose.forged], []

    def _contain(self, turn: Message, number: int, role: str) -> None:
        """Also take our own blocks out of `turn`, so that they are not warned of."""
        if isinstance(turn.content, str):
            turn.content = [ToolResult(turn.content)]
        for part in (type(turn) is FoundTurn and turn.results) or turn.content:
            if isinstance(part, ToolCall):
                self._exemptions.note(part)
            elif type(part) is FoundResult:
                self.results.treat(part, self._exemptions.treatment_of(part))
            elif type(part) is ToolResult:
                self._contain_item(part, number)
        if own_blocks := self.results.own_blocks:
            turn.content, self.had_blocks = _without(own_blocks, turn.content), True
            own_blocks.clear()
        if type(turn) is FoundTurn and role in TOOL_ROLES and turn.content:
            turn.content = as_results(turn.content)

    def _contain_item(self, result: ToolResult, number: int) -> None:
        treatment, place = self._exemptions.treatment_of(result), self.reader.place_of_turn(number)
        item, text = self._at.value_at(place), str(result.content)
        is_all_text = self.results.loose.is_a_word(item.get("name", "")) and text[:5] != "data:"
        if treatment == "contained" and is_all_text:
            item["content"] = self.results.block(text)  # most results, and much quicker
        else:
            outputs: list[Output] = [((*place, "content"), "data")]
            self.results.treat(
                FoundResult(text, result.id, place=place, outputs=outputs), treatment
            )

    def _escape_unknown(self, turn: Message, number: int, role: str) -> None:
        """A result may be under a role, or in a place, that we do not know."""
        loose, item = self.results.loose, self.reader.place_of_turn(number)
        for place in () if role in _KNOWN_ROLES else self._places_of(turn, number):
            loose.escape_unknown(place)
        if self.reader.ends_its_item(number):
            for place in unknown_results(self._at.value_at(item), item, loose.settled):
                loose.escape_unknown(place)

    def _note_user_turn(self, turn: Message, number: int) -> None:
        parts = listed(turn.content)
        words = [part for part in parts if isinstance(part, str)]
        has_media = len(words) < len(parts) and OmittedPart in map(type, parts)
        if (words or has_media) and (places := self._places_of(turn, number)):
            contents = [(self._at.value_at(place[:-1]), place) for place in places]
            results = self.results.loose.settled
            self.user_turns.append(UserTurn(number, words, has_media, contents, results))
        if (markup := self.markup).opener in "".join(words):
            as_typed = markup.as_typed if self.reader.options.view else markup.after_own_blocks
            turn.content = [as_typed(part) if isinstance(part, str) else part for part in parts]

    def _places_of(self, turn: Message, number: int) -> Sequence[Place]:
        if type(turn) is FoundTurn:
            return turn.places
        return [(*self.reader.place_of_turn(number), "content")]


def _without(blocks: set[str], content: str | Sequence[Part]) -> str | list[Part]:
    if isinstance(content, str):
        if content in blocks:
            return ""
        return _BLOCK.sub(lambda found: "" if found[0] in blocks else found[0], content)
    for part in content:
        if isinstance(part, ToolResult):
            part.content = _without(blocks, part.content)
    return [str(_without(blocks, part)) if isinstance(part, str) else part for part in content]
