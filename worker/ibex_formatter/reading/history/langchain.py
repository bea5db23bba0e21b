"""LangChain and LangGraph. A message is a `chat` turn whose type stands for its role."""

from functools import partial
from typing import Any

from ...formatting.types import ToolCall
from ..cursor import as_text
from ..shape import Id, Json, first_key, validated
from . import chat
from .found import FoundResult
from .reader import Parts, PartShape, Reader, Turns, TurnShape
from .results import provider_result

_ROLES = {"human": "user", "ai": "assistant"} | {
    role: role for role in ("system", "tool", "function", "chat")
}
_UNSENT = "artifact"  # which a tool keeps for the app, and no model sees


def _role(kind: object) -> str | None:
    """A message's type is `ai`, or the name of its class, such as `AIMessageChunk`."""
    return _ROLES.get(str(kind).removesuffix("Chunk").removesuffix("Message").lower())


class LangChainMessage(chat.Turn):
    """A message as `model_dump()` gives it."""

    type: str
    invalid_tool_calls: list[Any] | None = None

    @staticmethod
    def fits(item: Json) -> bool:
        return type(kind := item.get("type")) is str and _role(kind) is not None

    def turns(self, given: Json, at: Reader) -> Turns:
        self.role = self.role or _role(self.type) or ""
        return super().turns(given, at)

    def _results(self, whole: FoundResult, given: Json, at: Reader) -> list[FoundResult]:
        whole.non_output_places = [at.place(key) for key in (_UNSENT, "response_metadata")]
        match given.get("additional_kwargs"):
            case {"lc_source": "hitl_interrupt_decision"}:  # what a human said in the tool's place
                whole.treatment = "exempt"
            case {"type": "computer_call_output"}:
                whole.treatment = "parsed"
                whole.non_output_places = [*whole.non_output_places, at.place("additional_kwargs")]
        match self.content:
            case [{"type": "custom_tool_call_output"}]:
                whole.outputs = [(at.place("content", 0, "output"), "text_or_data")]
        return [whole]

    def _calls(self, at: Reader) -> list[Any]:
        """Also those whose arguments did not parse. The provider sees them, and their results."""
        invalid = self.invalid_tool_calls or []
        parsed = super()._calls(at)
        return parsed + at.each("invalid_tool_calls", invalid, partial(at.read, InvalidCall))


class LangChainEnvelope(TurnShape):
    """A message under `data`, from `messages_to_dict`, or under `kwargs`, from `dumpd`."""

    type: str

    @staticmethod
    def fits(item: Json) -> bool:
        if "data" not in item and "kwargs" not in item:
            return False
        inner = item.get(first_key(item, ("data", "kwargs")) or "")
        return isinstance(inner, dict) and not item.get("content") and bool(_role(_kind(item)))

    def turns(self, given: Json, at: Reader) -> Turns:
        key = first_key(given, ("data", "kwargs")) or ""
        inner = given[key] | {"type": _kind(given)}
        return at.within(key, lambda: validated(LangChainMessage, inner).turns(inner, at))


def _kind(envelope: Json) -> object:
    path = envelope.get("id")
    is_dumpd = envelope.get("type") == "constructor" and isinstance(path, list) and path
    return envelope["id"][-1] if is_dumpd else envelope.get("type")


class InvalidCall(PartShape):
    """A call whose arguments did not parse."""

    id: Id = ""
    name: str = ""
    arguments: Any = None

    def parts(self, given: Json, at: Reader) -> Parts:
        return (ToolCall(self.name, as_text(self.arguments, "arguments"), self.id),)


class ServerResult(PartShape):
    """The result of a tool that the provider ran."""

    tool_call_id: Id = ""
    output: Any = None

    def parts(self, given: Json, at: Reader) -> Parts:
        return (provider_result(given, "output", at, self.tool_call_id),)


class PlainText(PartShape):
    """A text file. One that is given by reference is omitted."""

    text: str

    def parts(self, given: Json, at: Reader) -> Parts:
        return [*at.captions(given), *(at.parts(self.text, "text") or at.omitted(given["type"]))]


def unsent_attributes(value: object) -> set[str]:
    return {_UNSENT} if hasattr(value, "tool_call_id") else set()


def unsent_key(item: Json) -> str | None:
    return _UNSENT if item.get("type") == "tool" else None
