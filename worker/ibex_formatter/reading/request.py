"""The request as it is on the wire, and its reduction to the core's plain types."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Annotated, Any

from pydantic import ConfigDict, Field, SkipValidation

from ..formatting.types import (
    FormatRequest,
    FormatWarning,
    Message,
    PackedMemories,
    Place,
    ScoredMemory,
    Step,
    path_of,
)
from ..limits import MAX_ITEMS, MAX_TOOL_PATTERNS
from ..wire.errors import BadFieldsError
from ..wire.json_values import each_to_json
from . import memories
from .cursor import check_length
from .history.formats import new_reader, place_in_item
from .lost_text import refuse_lost_text, unread
from .shape import Id, Json, Shape, history_key, shown, validated
from .usual_forms import usual_memory, usual_turn

_NO_CHAT_FORM = "is not an option; set view instead, and store its state rather than its messages"

# Each item, and each field that skips validation, is validated when it is read.
_Items = Annotated[list[Any], Field(max_length=MAX_ITEMS)]


class DirectiveObject(Shape):
    """The directive as a store returns it, or as Gemini takes it."""

    content: SkipValidation[str | list[Any] | Json | None] = None
    parts: Any = None


class Packed(Shape):
    """The packer's output."""

    memories: _Items | None = None


class Options(Shape):
    """What the caller asks for beyond the default."""

    model_config = ConfigDict(extra="forbid")

    harden: bool = Field(False, description="Change text that is warned about.")
    wrap_tool_results: bool = Field(False, description="Contain tool results as memories are.")
    compact: bool = Field(False, description="Write outside text as lines of JSON in few blocks.")
    view: bool = Field(False, description="Return the messages, contained, for one model call.")
    trusted_tools: Annotated[list[str], Field(max_length=MAX_ITEMS)] = Field(
        [], description="Tools whose results are not contained. * stands for any text."
    )
    manifest: bool = Field(False, description="Add byte offsets of the sections and blocks.")
    memory_attributes: SkipValidation[list[str]] = Field([], description="Keys to show in tags.")


class Request(Shape):
    """What one context is made from. Every field is optional, and null means absent."""

    model_config = ConfigDict(extra="forbid")

    directive: SkipValidation[str | list[Any] | DirectiveObject] = Field(
        "", description="The operator's instructions."
    )
    recent_messages: _Items | None = Field(None, description="The history, oldest first.")
    memories: _Items | None = Field(None, description="Untrusted text.")
    packed: SkipValidation[Packed | None] = Field(None, description="In place of memories.")
    tool_schemas: SkipValidation[list[str | Json] | Json | None] = Field(
        None, description="Strings verbatim, objects as JSON."
    )
    nonce: str = Field("", description="Replaces the random nonce, unless empty.")
    state: str = Field("", description="From the conversation's last view.")
    forget: Annotated[list[Id], Field(max_length=MAX_ITEMS)] | None = Field(
        None, description="The ids or texts of memories to erase from the state."
    )
    metadata: Json | None = Field(None, description="Comes back in the reply.")
    options: SkipValidation[Options | None] = None


class RequestReader:
    """Reads one request, and finds in it the places that the core names by its own types."""

    fields: Request
    options: Options

    def __init__(self, document: Json, is_always_compact: bool) -> None:
        self.at = new_reader(document)
        self._is_always_compact = is_always_compact
        self.history_key = history_key(document)
        self.items: list[Any] = []
        self._item_of_turn: Sequence[int] = ()
        self._unusual: list[int] = []
        self._memories: list[Any] = []
        self._memories_place: list[Step] = ["memories"]

    def read(self) -> FormatRequest:
        """Raises `RefusalError` with every problem found."""
        at = self.at
        request = at.attempt([], validated, Request, at.document) or Request.model_construct()
        options = _no_options()
        if request.options is not None:
            options = at.attempt(["options"], self._options, request.options) or options
        self.fields, self.options = request, options
        plain = FormatRequest(nonce=request.nonce, harden=options.harden, manifest=options.manifest)
        plain.wrap_tool_results = options.wrap_tool_results
        plain.compact, plain.trusted_tools = options.compact, options.trusted_tools
        directive = request.directive
        plain.directive = (
            directive if type(directive) is str else at.attempt([], self._directive, directive)
        )
        self.items = at.document[self.history_key] if request.recent_messages else []
        at.omits_nothing = options.view
        plain.recent_messages = self._turns()
        at.omits_nothing = False
        plain.packed = PackedMemories(self._read_memories(request, options.memory_attributes))
        plain.tool_schemas = at.attempt([], _tools, request.tool_schemas)
        if not options.view:
            for name in sorted(request.model_fields_set & {"state", "forget"}):
                at.refuse([name], "is only for a view; set options.view")
        at.raise_any_problems()
        return plain

    def warnings(self) -> list[FormatWarning]:
        return [FormatWarning(code, path_of(self.at.as_sent(at))) for code, at in self.at.warnings]

    def unusual_items(self) -> dict[int, Place]:
        """The place of each item that may have unread keys, by the number of its last turn."""
        last_turns = {index: turn for turn, index in enumerate(self._item_of_turn)}
        return {last_turns[n]: (self.history_key, n) for n in self._unusual if n in last_turns}

    def item_of(self, turn: int) -> tuple[Json, Place]:
        index = self._item_of_turn[turn]
        return self.items[index], (self.history_key, index)

    def path_as_sent(self, in_core: Place) -> str:
        place = in_core
        match in_core:
            case ("memories", int(index), *field):
                inner = memories.place_of(self._memories[index], str(field[0])) if field else []
                place = (*self._memories_place, index, *inner)
            case ("recent_messages", int(turn), str(field_name)):
                index = self._item_of_turn[turn]
                place = ("recent_messages", index, *place_in_item(self.items[index], field_name))
        return path_of(self.at.as_sent(place))

    def _turns(self) -> list[Message]:
        usual: list[Any] = list(map(usual_turn, self.items))
        self._item_of_turn = range(len(usual))
        if all(usual):
            return usual
        self._unusual = [index for index, turn in enumerate(usual) if not turn]
        by_item = [turn and [turn] for turn in usual]
        self.at.read_remaining([self.history_key], self.items, self.at.turns, by_item)
        self._item_of_turn = [index for index, turns in enumerate(by_item) for _ in turns or ()]
        return [turn for turns in by_item for turn in turns or ()]

    def _options(self, given: object) -> Options:
        if type(given) is dict and "chat" in given:
            if given["chat"]:
                raise BadFieldsError([("chat", _NO_CHAT_FORM)])
            given = {name: value for name, value in given.items() if name != "chat"}
        options = validated(Options, given)
        names = options.memory_attributes
        if not isinstance(names, list) or len(names) > memories.MAX_ATTRIBUTES:
            problem = f"must be a list of at most {memories.MAX_ATTRIBUTES} names"
            raise BadFieldsError([("memory_attributes", problem)])
        is_compact = self._is_always_compact or options.compact or options.view
        check = partial(memories.check_attribute_name, is_compact=is_compact)
        self.at.each("memory_attributes", names, check)
        if options.view and options.manifest:
            raise BadFieldsError([("manifest", "cannot be given with view, which has no context")])
        patterns = [name for name in options.trusted_tools if "*" in name]
        if len(patterns) > MAX_TOOL_PATTERNS or any(len(pattern) > 256 for pattern in patterns):
            problem = f"may have {MAX_TOOL_PATTERNS} names with *, of up to 256 characters"
            raise BadFieldsError([("trusted_tools", problem)])
        return options

    def _directive(self, given: Any) -> str:
        if isinstance(given, dict):
            return self.at.within("directive", self._directive_object, given)
        if not isinstance(given, (str, list)):
            raise BadFieldsError([("directive", "must be a string, a list of parts or an object")])
        return self.at.text(given, "directive")

    def _directive_object(self, given: Json) -> str:
        fields = validated(DirectiveObject, given)
        key = "parts" if fields.parts and not fields.content else "content"
        text = self.at.text(given.get(key), key)
        if not text:
            refuse_lost_text(given, DirectiveObject, "content", usual_keys_only=True)
            if fields.content is None and fields.parts is None:
                raise BadFieldsError([("content", "is required")])
        elif fields.parts and key == "content":
            self.at.warn_omitted("parts")
        return text

    def _read_memories(self, request: Request, attribute_names: list[str]) -> list[ScoredMemory]:
        self._memories = request.memories or []
        if request.packed is not None:
            self._memories = self.at.attempt(["packed"], self._unpacked, request) or []
            self._memories_place = ["packed", "memories"]
        items = self._memories
        known: list[Any] = (
            [None] * len(items) if attribute_names else list(map(usual_memory, items))
        )
        if not all(known):
            reader = memories.MemoryReader(self.at, attribute_names)
            self.at.read_remaining(self._memories_place, items, reader.read, known)
        return known

    def _unpacked(self, request: Request) -> list[Any]:
        if request.memories is not None:
            raise BadFieldsError([(None, "is given beside memories; keep one of them")])
        given: Any = request.packed
        items = validated(Packed, given).memories
        for key in memories.keys_with_lost_memories(given):
            if not items:
                raise unread(key, "memories")
            self.at.warn_omitted(shown(key))
        return items or []


@cache
def _no_options() -> Options:
    return validated(Options, {})


def _tools(given: object) -> list[Any]:
    """The core refuses a bad schema. Gemini's API takes one object in place of the list."""
    listed = [] if given is None else [given] if isinstance(given, dict) else given
    if not isinstance(listed, list):
        raise BadFieldsError([("tool_schemas", "must be a list")])
    check_length("tool_schemas", listed)
    kinds = set(map(type, listed))
    return (dict in kinds and kinds <= {str, dict} and each_to_json(listed)) or listed
