"""One pass over the turns, which contains every result and warns of all text as a context would."""

import math
import re
from collections.abc import Sequence

from ..formatting.assembly import Rules, nonce_and_screen
from ..formatting.compact import RESULT_TAG, CompactMarkup
from ..formatting.history import TOOL_ROLES, as_results, warn_of_turns
from ..formatting.memories import screened_in_order
from ..formatting.tools import write_tools
from ..formatting.types import (
    FormatRequest,
    FormattedContext,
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
_BLOCK = re.compile(f'<(?:ibex_memory|{RESULT_TAG}) nonce="[^<]*+</[a-z_]++>')


class Conversation:
    def __init__(self, request: FormatRequest, rules: Rules, reader: RequestReader, room: int):
        self.reader, self._at = reader, reader.at
        self.nonce, self.screen = nonce_and_screen(request, rules, math.inf)
        self.markup = CompactMarkup(self.nonce, rules.forgeries, is_json)
        markups = [self.markup]
        if is_view := reader.options.view:
            markups.insert(0, CompactMarkup(self.nonce, rules.forgeries, is_json, RESULT_TAG))
        self.results = Results(reader.at, markups, self.screen, room, is_view)
        self._exemptions = Exemptions(request.trusted_tools, reader.fields.tool_schemas)
        directive = self.screen.repair(request.directive, ("directive",)).strip()
        self.notice = rules.notice_for(self.nonce, is_compact=True)
        self.system = f"{directive}\n\n{self.notice}" if directive else self.notice

        self.turns = list(request.recent_messages)
        self.user_turns: list[UserTurn] = []
        self.last_answer = -1  # the number of the model's last turn
        self.had_blocks = False
        for number, turn in enumerate(self.turns):
            if type(turn) is FoundTurn or not self._take_usual(turn, number):
                self._take(turn, number)
        warn_of_turns(self.turns, self.screen)
        memories = request.packed.memories if request.packed else ()
        self.memories = screened_in_order(memories, self.screen)
        write_tools(request.tool_schemas or [], self.screen)
        self.warnings = self.screen.conclude(reader.path_as_sent)

    def reply(self, memories_included: int, **fields: str) -> tuple[FormattedContext, bytes]:
        """An empty context, and as JSON the system prompt, messages and `fields`."""
        path = self.reader.history_key
        try:
            body = {"system": self.system, "messages": self.reader.items, **fields}
            written, was_broken = to_utf8(body)
        except ValueError:
            raise InvalidRequestError([Problem(path, "must hold no NaN or infinity")]) from None
        if was_broken and all(warning.code != "broken_unicode" for warning in self.warnings):
            self.warnings.append(FormatWarning("broken_unicode", path))
        return FormattedContext("", self.nonce, memories_included, tuple(self.warnings)), written

    def _take_usual(self, turn: Message, number: int) -> bool:
        """A shortcut for the usual turns, for speed alone. False leaves the turn to `_take`."""
        role, content = turn.role, turn.content
        if role == "assistant" and type(content) is str:
            self.last_answer = number
        elif role == "user" and type(content) is str and content and "<ibex" not in content:
            item, place = self.reader.item_of(number)
            contents = [(item, (*place, "content"))]
            self.user_turns.append(UserTurn(number, [content], False, contents, set()))
        elif self._exemptions.may_apply or type(content) is str or not content:
            return False
        elif role == "assistant" and ToolResult not in map(type, content):
            self.last_answer = number
        elif role in ("tool", "user") and len(content) == 1 and type(content[0]) is ToolResult:
            if not self.results.contain_if_usual(self._at.value_at(self._place_of(0, number))):
                return False
            self._leave_out_own_blocks(turn)
        else:
            return False
        return True

    def _take(self, turn: Message, number: int) -> None:
        if (role := turn.role.strip().lower()) in _SYSTEM_ROLES:
            return
        if type(turn.content) is not str or role in TOOL_ROLES:
            self._contain(turn, number, role)
        if role in _USER_ROLES:
            self._note_user_turn(turn, number)
        elif role not in TOOL_ROLES:
            self.last_answer = number
        if type(turn) is FoundTurn or role not in _KNOWN_ROLES:
            self._escape_unknown(turn, number, role)
        if (loose := self.results.loose).forged:
            turn.content, loose.forged = [*listed(turn.content), *loose.forged], []

    def _contain(self, turn: Message, number: int, role: str) -> None:
        if isinstance(turn.content, str):
            turn.content = [ToolResult(turn.content)]
        parts = turn.results if type(turn) is FoundTurn and turn.results else turn.content
        for index, part in enumerate(parts):
            if isinstance(part, ToolCall):
                self._exemptions.note(part)
            elif isinstance(part, ToolResult):
                found = part if type(part) is FoundResult else self._as_found(part, index, number)
                self.results.treat(found, self._exemptions.treatment_of(found))
        self._leave_out_own_blocks(turn)
        if type(turn) is FoundTurn and role in TOOL_ROLES and turn.content:
            turn.content = as_results(turn.content)

    def _leave_out_own_blocks(self, turn: Message) -> None:
        """Out of the turn as it was read, so that they are not warned of."""
        if own_blocks := self.results.own_blocks:
            turn.content, self.had_blocks = _without(own_blocks, turn.content), True
            own_blocks.clear()

    def _as_found(self, usual: ToolResult, index: int, number: int) -> FoundResult:
        place = self._place_of(index, number)
        outputs: list[Output] = [((*place, "content"), "data")]
        return FoundResult(usual.content, usual.id, usual.name, place=place, outputs=outputs)

    def _place_of(self, usual_result: int, number: int) -> Place:
        item, place = self.reader.item_of(number)
        return (*place, "content", usual_result) if type(item["content"]) is list else place

    def _escape_unknown(self, turn: Message, number: int, role: str) -> None:
        """A result may be under a role, or in a place, that we do not know."""
        loose, (_, start) = self.results.loose, self.reader.item_of(number)
        for place in () if role in _KNOWN_ROLES else self._places_of(turn, number):
            loose.escape_unknown(place)
        if self.reader.ends_its_item(number):
            for place in unknown_results(self._at.value_at(start), start, loose.settled):
                loose.escape_unknown(place)

    def _note_user_turn(self, turn: Message, number: int) -> None:
        parts = listed(turn.content)
        words = [part for part in parts if isinstance(part, str)]
        has_media = len(words) < len(parts) and OmittedPart in map(type, parts)
        if (words or has_media) and (places := self._places_of(turn, number)):
            contents = [(self._at.value_at(place[:-1]), place) for place in places]
            holder, place = contents[0]
            if self.reader.options.view and place[-1] == "content" and holder.get("parts"):
                contents.insert(0, (holder, (*place[:-1], "parts")))  # which Vercel 4 sends instead
            results = self.results.loose.settled
            self.user_turns.append(UserTurn(number, words, has_media, contents, results))
        if (markup := self.markup).opener in "".join(words):
            as_typed = markup.as_typed if self.reader.options.view else markup.after_own_blocks
            turn.content = [as_typed(part) if isinstance(part, str) else part for part in parts]

    def _places_of(self, turn: Message, number: int) -> Sequence[Place]:
        if type(turn) is FoundTurn:
            return turn.places
        return [(*self.reader.item_of(number)[1], "content")]


def _without(blocks: set[str], content: str | Sequence[Part]) -> str | list[Part]:
    if isinstance(content, str):
        if content in blocks:
            return ""
        return _BLOCK.sub(lambda found: "" if found[0] in blocks else found[0], content)
    for part in content:
        if isinstance(part, ToolResult):
            part.content = _without(blocks, part.content)
    return [str(_without(blocks, part)) if isinstance(part, str) else part for part in content]
