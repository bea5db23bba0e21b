"""The request as it is on the wire, and its reduction to the core's plain types."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, PlainValidator, model_validator

from ..formatting.types import (
    FormatRequest,
    FormatWarning,
    Message,
    PackedMemories,
    ScoredMemory,
)
from ..limits import MAX_ITEMS
from .json_values import with_objects_as_json
from .shape import Id, Shape, invalid, lost_text, spellings
from .turns import AnyTurn


class DirectiveObject(Shape):
    """The directive, as a store returns it."""

    content: str


class Memory(Shape):
    """One untrusted memory."""

    memory_id: Id
    category: str
    content: str


class Hit(Shape):
    """A memory as the packer returns it."""

    hit: Memory


def _read_directive(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        return DirectiveObject.model_validate(value).content
    raise ValueError("must be a string, or an object with content")


def _read_memory(value: Any) -> ScoredMemory:
    hit = value.get("hit") if type(value) is dict else None
    if type(hit) is not dict:
        hit = None
    elif value.get("content") is not None:
        raise invalid([("hit", "is given beside content; keep one of them")])
    fields = value if hit is None else hit
    # Most memories are three strings under their long names, and need no model.
    if type(fields) is dict and "id" not in fields and "memoryId" not in fields:
        memory_id, category = fields.get("memory_id"), fields.get("category")
        content = fields.get("content")
        if type(memory_id) is str and type(category) is str and type(content) is str:
            return ScoredMemory(memory_id, category, content)
    memory = Memory.model_validate(value) if hit is None else Hit.model_validate(value).hit
    return ScoredMemory(memory.memory_id, memory.category, memory.content)


_Directive = Annotated[
    str, PlainValidator(_read_directive, json_schema_input_type=str | DirectiveObject)
]
_Memories = list[
    Annotated[ScoredMemory, PlainValidator(_read_memory, json_schema_input_type=Memory | Hit)]
]
# The core checks each schema, so pydantic need not copy them.
_ToolSchemas = Annotated[
    list[Any], Field(json_schema_extra={"items": {"type": ["string", "object"]}})
]


class Packed(Shape):
    """The packer's output."""

    memories: _Memories = Field(default_factory=list, max_length=MAX_ITEMS)

    @classmethod
    def _refuse_lost_text(
        cls, given: Mapping[str, object], fields: Mapping[str, object], unknown: list[str]
    ) -> None:
        # Protobuf leaves an empty list out, and packers add keys of their own: only memories count.
        for key in () if "memories" in given else unknown:
            first = value[0] if isinstance(value := given[key], list) and value else value
            if isinstance(first, dict) and ("content" in first or "hit" in first):
                raise lost_text("memories", key)


class Options(Shape):
    """What the caller asks for beyond the default."""

    model_config = ConfigDict(extra="forbid")

    harden: bool = Field(False, description="Change text that is warned about.")
    manifest: bool = Field(False, description="Add byte offsets of the sections and blocks.")


class Request(Shape):
    """What one context is made from. Every field is optional, and null means absent."""

    model_config = ConfigDict(extra="forbid")

    directive: _Directive = Field("", description="The operator's instructions.")
    recent_messages: list[AnyTurn] = Field(
        default_factory=list, max_length=MAX_ITEMS, description="The history, oldest first."
    )
    memories: _Memories | None = Field(None, max_length=MAX_ITEMS, description="Untrusted text.")
    packed: Packed | None = Field(None, description="In place of memories.")
    tool_schemas: _ToolSchemas = Field(
        default_factory=list, max_length=MAX_ITEMS, description="Strings verbatim, objects as JSON."
    )
    nonce: str = Field("", description="Replaces the random nonce, unless empty.")
    metadata: dict[str, Any] | None = Field(None, description="Comes back in the reply.")
    options: Options | None = None

    @model_validator(mode="after")
    def _one_list_of_memories(self) -> Self:
        if self.memories is not None and self.packed is not None:
            raise invalid([("packed", "is given beside memories; keep one of them")])
        return self

    def plain(self, warnings: list[FormatWarning]) -> FormatRequest:
        """The core's request. Parts that it cannot hold are added to `warnings`."""
        messages = [
            turn if isinstance(turn, Message) else turn.message(f"recent_messages[{i}]", warnings)
            for i, turn in enumerate(self.recent_messages)
        ]
        return FormatRequest(
            self.directive,
            messages,
            PackedMemories(self.packed.memories if self.packed else self.memories or ()),
            with_objects_as_json(self.tool_schemas),
            self.nonce,
            harden=self.options is not None and self.options.harden,
            manifest=self.options is not None and self.options.manifest,
        )


REQUEST_KEYS = {key for name in Request.model_fields for key in spellings(name)}
