"""The Vercel AI SDK's tool parts. Its turns have the shapes in `chat` and `gemini`."""

from itertools import groupby
from typing import Any

from ...formatting.types import Part, Place
from ..cursor import as_text
from ..lost_text import warn_of_prose
from ..shape import Id, Json, first_key, fullest_key, spelt
from .approvals import denial, is_denial
from .chat import Turn, warn_of_unwritten
from .found import FoundCall, FoundResult, FoundTurn, treatment_by_caller
from .opaque import without_opaque_members
from .reader import Parts, PartShape, Reader, Turns, TurnShape
from .results import add_error, has_failed, result_of

_ERROR_KEYS = spelt("error_text", "error")
_OUTPUT_KEYS = ("output", "result", *_ERROR_KEYS)
_NON_OUTPUT_KEYS = spelt("arguments", "raw_input", "approval", "title", "tool_metadata")
_OUTPUT_TYPES = ("text", "json", "content", "error-text", "error-json", "execution-denied")


class ToolPart(PartShape):
    """A call, a result or, in a UI message, a call with its result so far."""

    type: str
    tool_call_id: Id
    tool_name: str = ""
    state: str = ""
    arguments: Any = None
    raw_input: Any = None
    output: Any = None
    result: Any = None

    def parts(self, given: Json, at: Reader) -> Parts:
        run_by_provider = given.get("providerExecuted") is True
        if run_by_provider and not at.is_in_output:
            at.provider_calls.add(self.tool_call_id)
        elif (self.state or self.type == "tool-call") and not at.is_in_output:
            at.provider_calls.discard(self.tool_call_id)  # an id may be used again
        if not self.state and self.type in ("tool-result", "tool-error"):
            return (self._result(given, at),)
        if not self.state and self.type != "tool-call":
            return at.omitted(self.type)
        arguments = self.raw_input if self.arguments is None else self.arguments
        name = self.tool_name or self.type.removeprefix("tool-")
        treatment = "exempt" if run_by_provider else treatment_by_caller(given)
        call = FoundCall(name, as_text(arguments, "arguments"), self.tool_call_id, treatment)
        parts: list[Part] = [call]
        is_denied = self.state == "approval-responded" and is_denial(given.get("approval"))
        if is_denied or self.state == "output-denied":
            parts.append(denial(given.get("approval"), at, self.tool_call_id, self.tool_name))
        elif self.state.startswith("output-") or self.state == "result":
            parts.append(self._result(given, at))
        return parts

    def _result(self, given: Json, at: Reader) -> FoundResult:
        key = fullest_key(given, _OUTPUT_KEYS) or "output"
        if self.tool_call_id in at.provider_calls:
            given = given | {key: without_opaque_members(given.get(key))}
        output = given.get(key)
        if not self.state and isinstance(output, dict) and _is_typed_output(output):
            result = at.within(key, self._typed_output, output, at)
            if key != "output":  # only there does the SDK, and not the tool, choose the type
                result.treatment = "contained"
        else:
            result = result_of(given, key, at, self.tool_call_id, self.tool_name)
            match output:
                # The SDK would send this value as text, whatever keys stand beside it.
                case {"type": "text" | "error-text" | "content", "value": _} if not self.state:
                    result.outputs = [(at.place(key, "value"), "parts")]
        if (error_key := fullest_key(given, _ERROR_KEYS)) and given[error_key] and error_key != key:
            add_error(result, given, error_key, at)
        result.failed |= key in _ERROR_KEYS or self.state == "output-error" or has_failed(given)
        result.place = at.place()
        result.non_output_places = [at.place(key) for key in _NON_OUTPUT_KEYS if key in given]
        if given.get("providerExecuted") is True:
            result.treatment = "exempt"
        return result

    def _typed_output(self, output: Json, at: Reader) -> FoundResult:
        if output["type"] == "execution-denied":
            return denial(output, at, self.tool_call_id, self.tool_name)
        is_parts = output["type"] == "content"
        result = result_of(
            output, "value", at, self.tool_call_id, self.tool_name, lists_parts=is_parts
        )
        result.failed |= output["type"].startswith("error")
        if output["type"].endswith("json"):
            result.outputs = [(at.place("value"), "data")]
        return result


class Invocation(PartShape):
    """A UI tool part from before version 5."""

    tool_invocation: Json

    def parts(self, given: Json, at: Reader) -> Parts:
        inner = {"type": "tool-call"} | self.tool_invocation
        key = first_key(given, spelt("tool_invocation")) or ""
        return at.within(key, at.read, ToolPart, inner)


class MessageWithBoth(Turn):
    """A UI message from before version 5. The SDK sends its `parts`, and not its `content`."""

    @staticmethod
    def fits(item: Json) -> bool:
        return bool(item.get("parts") and item.get("content") and item.get("role"))

    def _content_places(self, at: Reader) -> list[Place]:
        return [at.place("parts"), at.place("content")]


class Steering(PartShape):
    """What the user added while the model was answering."""

    def parts(self, given: Json, at: Reader) -> Parts:
        return at.parts(given.get("parts"), "parts") or at.omitted(given["type"])


class SteeredMessage(TurnShape):
    """A UI message with the user's words among its parts. Those are turns of their own."""

    role: str
    parts: list[Any]

    @staticmethod
    def fits(item: Json) -> bool:
        parts = item.get("parts")
        return "role" in item and isinstance(parts, list) and any(map(_is_steering, parts))

    def turns(self, given: Json, at: Reader) -> Turns:
        whole = at.place("parts")

        def read(part: object) -> list[tuple[str, Part, Place]]:
            role, place = ("user", at.place("parts")) if _is_steering(part) else (self.role, whole)
            return [(role, found, place) for found in at.part(part)]

        turns = []
        for role, run in groupby(at.each("parts", self.parts, read), lambda found: found[0]):
            _, parts, places = zip(*run, strict=True)
            turns.append(FoundTurn(role, list(parts), places=list(dict.fromkeys(places))))
        warn_of_unwritten(given, at, ("parts",))
        warn_of_prose(given, SteeredMessage, at)
        return turns


def _is_steering(part: object) -> bool:
    return type(part) is dict and part.get("type") == "steering-message"


def _is_typed_output(output: Json) -> bool:
    members = {"type", "value", "reason", "providerOptions"}
    return output.get("type") in _OUTPUT_TYPES and output.keys() <= members
