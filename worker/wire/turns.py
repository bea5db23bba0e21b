"""Chat turns as OpenAI and Anthropic record them, reduced to a role and one text."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator

from ..formatting.markup import compact_json
from ..formatting.types import FormatWarning, Message
from ..limits import MAX_ITEMS
from .shape import Id, Shape

_BOOKKEEPING = frozenset({"cache_control", "caller", "index", "status", "toolset_name", "type"})


def _read_arguments(value: object) -> str:
    try:
        return value if isinstance(value, str) else compact_json(value)
    except ValueError:
        raise ValueError("must hold no NaN or infinity") from None


def _marked(kind: str, call_id: str, text: str, name: str | None = None) -> str:
    labels = (f" id={call_id}" if call_id else "") + ("" if name is None else f" name={name}")
    return f"[{kind}{labels}] {text}"


class Part(Shape):
    """A part that is not text (an image, audio, a file, thinking). Only its type is written."""

    type: str

    def write(self, path: str, warnings: list[FormatWarning]) -> str:
        warnings.append(FormatWarning("part_omitted", path))
        return f"[{self.type}]"


class TextPart(Part):
    """Text."""

    type: Literal["text", "input_text", "output_text"]
    text: str

    def write(self, path: str, warnings: list[FormatWarning]) -> str:
        return self.text


class RefusalPart(Part):
    """A model's refusal."""

    type: Literal["refusal"]
    refusal: str

    def write(self, path: str, warnings: list[FormatWarning]) -> str:
        return self.refusal


class Call(Shape):
    """A tool's name and arguments."""

    text_fields = ("arguments",)
    bookkeeping_keys = _BOOKKEEPING

    id: Id = ""
    call_id: Id = ""
    name: str
    arguments: Annotated[str, PlainValidator(_read_arguments, json_schema_input_type=Any)] = ""

    def text(self, call_id: str = "") -> str:
        return _marked("tool_call", call_id or self.call_id or self.id, self.arguments, self.name)


class WrappedCall(Shape):
    """OpenAI's tool call, of a function or of a custom tool."""

    id: Id = ""
    function: Call | None = None
    custom: Call | None = None

    def text(self) -> str:
        return "\n".join(call.text(self.id) for call in (self.function, self.custom) if call)


class CallPart(Part, Call):
    """A tool call among a turn's parts."""

    type: Literal["tool_use", "function_call"]

    def write(self, path: str, warnings: list[FormatWarning]) -> str:
        return self.text()


def _part_reader(shapes: Mapping[str, type[Part]]) -> Callable[[object], Part | str]:
    def read(value: object) -> Part | str:
        if isinstance(value, str):
            return value
        kind = value.get("type") if isinstance(value, dict) else None
        return (shapes.get(kind, Part) if isinstance(kind, str) else Part).model_validate(value)

    return read


def _as_parts(content: object) -> object:
    if isinstance(content, str):
        return [content] if content else []
    if isinstance(content, list):
        return content
    raise ValueError("must be a string or a list of parts")


def _write_parts(parts: list[Part | str], path: str, warnings: list[FormatWarning]) -> str:
    texts = [
        part if isinstance(part, str) else part.write(f"{path}.content[{index}]", warnings)
        for index, part in enumerate(parts)
    ]
    return "\n".join(filter(None, texts))


# Stopping at the first bad item keeps a request full of them cheap to refuse.
_BOUNDED = Field(max_length=MAX_ITEMS, fail_fast=True)
_TEXT_SHAPES: dict[str, type[Part]] = {
    "text": TextPart,
    "input_text": TextPart,
    "output_text": TextPart,
    "refusal": RefusalPart,
}


class ResultPart(Part):
    """Anthropic's tool result."""

    text_fields = ("content",)
    bookkeeping_keys = _BOOKKEEPING | {"is_error", "isError", "name"}

    type: Literal["tool_result"]
    tool_use_id: Id = ""
    content: Annotated[
        list[Annotated[Part | str, PlainValidator(_part_reader(_TEXT_SHAPES))]],
        _BOUNDED,
        BeforeValidator(_as_parts, json_schema_input_type=str | list[str | TextPart | Part]),
    ] = Field(default_factory=list)

    def write(self, path: str, warnings: list[FormatWarning]) -> str:
        return _marked("tool_result", self.tool_use_id, _write_parts(self.content, path, warnings))


_PART_SHAPES = _TEXT_SHAPES | {
    "tool_use": CallPart,
    "function_call": CallPart,
    "tool_result": ResultPart,
}


def _read_call(value: object) -> Call | WrappedCall:
    wrapped = isinstance(value, dict) and (value.get("function") or value.get("custom"))
    return (WrappedCall if wrapped else Call).model_validate(value)


class Turn(Shape):
    """One turn of the conversation."""

    text_fields = ("content", "tool_calls", "function_call", "refusal", "audio")
    bookkeeping_keys = frozenset({"name", "annotations"})

    role: str = ""
    content: Annotated[
        list[Annotated[Part | str, PlainValidator(_part_reader(_PART_SHAPES))]],
        _BOUNDED,
        BeforeValidator(
            _as_parts,
            json_schema_input_type=str
            | list[str | TextPart | RefusalPart | CallPart | ResultPart | Part],
        ),
    ] = Field(default_factory=list)
    refusal: str = ""
    audio: Any = None
    tool_call_id: Id = ""
    function_call: Call | None = None
    tool_calls: Annotated[
        list[
            Annotated[
                Call | WrappedCall,
                PlainValidator(_read_call, json_schema_input_type=WrappedCall | Call),
            ]
        ],
        _BOUNDED,
    ] = Field(default_factory=list)

    def message(self, path: str, warnings: list[FormatWarning]) -> Message:
        text = _write_parts(self.content, path, warnings)
        if self.tool_call_id:
            text = _marked("tool_result", self.tool_call_id, text)
        texts = [text, self.refusal]
        if self.audio:
            texts.append(Part(type="audio").write(f"{path}.audio", warnings))
        # Go writes an absent call as one with empty fields.
        if self.function_call and (self.function_call.name or self.function_call.arguments):
            texts.append(self.function_call.text())
        texts += [call.text() for call in self.tool_calls]
        return Message(self.role, "\n".join(filter(None, texts)))


def _read_turn(value: Any) -> Message | Turn:
    # Most turns are a role and a string, and building a model for each would double the work.
    if type(value) is dict and len(value) == 2:
        role, content = value.get("role"), value.get("content")
        if type(role) is str and type(content) is str:
            return Message(role, content)
    return Turn.model_validate(value)


AnyTurn = Annotated[Message | Turn, PlainValidator(_read_turn, json_schema_input_type=Turn)]
