"""The Vercel AI SDK's tool parts. Its turns have the shapes in `chat` and `gemini`."""

from typing import Any

from ...formatting.types import Part, ToolCall, ToolResult
from ..cursor import as_text
from ..shape import Id, Json, fullest_key, spelt
from .found import ForeignResult, foreign
from .reader import Parts, PartShape, Reader
from .results import has_failed, remove_opaque_members, result_of

_OUTPUT_KEYS = spelt("output", "result", "error_text", "error")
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
        if given.get("providerExecuted") is True:
            at.provider_calls.add(self.tool_call_id)
        if not self.state and self.type in ("tool-result", "tool-error"):
            return (self._result(given, at),)
        if not self.state and self.type != "tool-call":  # such as tool-approval-request
            return at.omitted(self.type)
        arguments = self.raw_input if self.arguments is None else self.arguments
        name = self.tool_name or self.type.removeprefix("tool-")
        parts: list[Part] = [ToolCall(name, as_text(arguments, "arguments"), self.tool_call_id)]
        if self.state.startswith("output-") or self.state == "result":
            parts.append(self._result(given, at))
        return parts

    def _result(self, given: Json, at: Reader) -> ToolResult:
        key = fullest_key(given, _OUTPUT_KEYS) or "output"
        output = given.get(key)
        if run_by_provider := self.tool_call_id in at.provider_calls:
            remove_opaque_members(output, at)
        if self.state == "output-denied":
            result = at.within("approval", self._denial, given.get("approval"), at)
        elif not self.state and isinstance(output, dict) and _is_typed_output(output):
            result = at.within(key, self._typed_output, output, at)
        else:
            result = result_of(given, key, at, self.tool_call_id, self.tool_name)
        result.failed |= (
            key.startswith("error") or self.state == "output-error" or has_failed(given)
        )
        return foreign(result) if run_by_provider else result

    def _typed_output(self, output: Json, at: Reader) -> ToolResult:
        if output["type"] == "execution-denied":
            return self._denial(output, at)
        is_parts = output["type"] == "content"
        result = result_of(
            output, "value", at, self.tool_call_id, self.tool_name, lists_parts=is_parts
        )
        result.failed |= output["type"].startswith("error")
        return result

    def _denial(self, denial: object, at: Reader) -> ToolResult:
        reason = denial.get("reason") if isinstance(denial, dict) else None
        return ForeignResult(
            as_text(reason, "reason"), self.tool_call_id, self.tool_name, failed=True
        )


class Invocation(PartShape):
    """A UI tool part from before version 5."""

    tool_invocation: Json

    def parts(self, given: Json, at: Reader) -> Parts:
        inner = {"type": "tool-call"} | self.tool_invocation
        return at.within("tool_invocation", at.read, ToolPart, inner)


def _is_typed_output(output: Json) -> bool:
    members = {"type", "value", "reason", "providerOptions"}
    return output.get("type") in _OUTPUT_TYPES and output.keys() <= members
