"""OpenAI Responses, and the Agents SDK. An item that is no message is one part standing alone."""

import re
from typing import Any

from ...formatting.types import Part
from ..cursor import as_text
from ..lost_text import is_option, usually_holds_text, warn_of_prose
from ..shape import Id, Json, first_key, fullest_key, spelt
from .approvals import is_denial
from .found import Author, FoundCall, FoundResult, FoundTurn, treatment_by_caller
from .opaque import is_base64, without_opaque_members
from .reader import Parts, PartShape, Reader, Turns, TurnShape
from .results import OUTPUT_ENDINGS, add_error, has_failed, result_of

_ARGUMENT_KEYS = spelt(
    "arguments", "revised_prompt", "actions", "action", "operation", "code", "queries"
)
_OUTPUT_KEYS = ("output", "outputs", "result", "results", "tools")
_READ_KEYS = {*_ARGUMENT_KEYS, *_OUTPUT_KEYS, "error"}
_HOSTED_OUTPUTS = ("clock_", "multi_agent_", "program_", "video_")  # by how their types start
_PARSED_OUTPUTS = re.compile("shell|computer|search")
_BOOKKEEPING = {*spelt("type", "id", "call_id", "name", "role", "status", "execution", "error")}


class Configuration(FoundTurn):
    """An item that sets options. It is written under the model's role, but answers nothing."""

    __slots__ = ()

    def author(self) -> Author:
        return "system"


class Item(TurnShape):
    """A call, an output, or an item such as reasoning, of which only the type is written."""

    type: str
    role: str = ""

    @staticmethod
    def fits(item: Json) -> bool:
        kind = item.get("type")
        if not isinstance(kind, str) or kind in ("", "message"):
            return False
        if kind in ("reasoning", "thought") or kind.endswith(("_call", *OUTPUT_ENDINGS)):
            return True
        # Other libraries' messages have a type too, and must be refused rather than omitted.
        return not any(
            value and key != "arguments" and usually_holds_text(key) and not is_option(key, value)
            for key, value in item.items()
        )

    def turns(self, given: Json, at: Reader) -> Turns:
        is_output = self.type.endswith(OUTPUT_ENDINGS) or is_denial(given)
        role = "tool" if is_output else self.role or "assistant"
        # With none of these keys, all its members are written.
        if not at.omits_nothing and any(map(given.get, _READ_KEYS)):
            others = {key: value for key, value in given.items() if key not in _READ_KEYS}
            warn_of_prose(others, Item, at)
        kind = Configuration if self.type == "configuration_update" else FoundTurn
        return (kind(role, at.part(given)),)


class _ToolItem(PartShape):
    type: str
    id: Id = ""
    call_id: Id = ""
    name: str = ""
    output: Any = None

    def _result(self, given: Json, at: Reader, *, run_by_provider: bool) -> FoundResult:
        key, call_id = fullest_key(given, _OUTPUT_KEYS) or "output", self.call_id or self.id
        if run_by_provider or key == "tools":  # which are definitions, and may hold credentials
            given = given | {key: without_opaque_members(given.get(key))}
        if self.type == "image_generation_call" and given.get(key):
            result = FoundResult(
                at.omitted("image", key), call_id, "", has_failed(given), at.place()
            )
        else:
            lists_parts = key == "output" and not run_by_provider
            result = result_of(given, key, at, call_id, self.name, lists_parts=lists_parts)
        if given.get("error"):
            add_error(result, given, "error", at)
        return result


class HostedCall(_ToolItem):
    """Any `*_call`. It also holds the result, if the provider ran the tool."""

    def parts(self, given: Json, at: Reader) -> Parts:
        key = fullest_key(given, _ARGUMENT_KEYS)
        arguments = as_text(given[key] if key else _other_members(given), key)
        name = self.name or self.type.removesuffix("_call")
        call = FoundCall(name, arguments, self.call_id or self.id)
        environment = given.get("environment")
        if isinstance(environment, dict) and "container" in str(environment.get("type")):
            call.result_treatment = "exempt"
        parts: list[Part] = [call]
        if first_key(given, _OUTPUT_KEYS) or given.get("error") or has_failed(given):
            result = self._result(given, at, run_by_provider=self.type != "mcp_call")
            result.treatment = "exempt"
            parts.append(result)
        return parts


class Output(_ToolItem):
    """Any `*_output`."""

    def parts(self, given: Json, at: Reader) -> Parts:
        run_by_provider = given.get("execution") == "server"
        result = self._result(given, at, run_by_provider=run_by_provider)
        if not result.content:
            result.content = as_text(_other_members(given), None)
        if run_by_provider or self.type.startswith(_HOSTED_OUTPUTS):
            result.treatment = "exempt"
        elif _PARSED_OUTPUTS.search(self.type) or treatment_by_caller(given) == "parsed":
            result.treatment = "parsed"
            result.non_output_places = [at.place("acknowledged_safety_checks")]  # the provider's
        return (result,)


def _other_members(given: Json) -> Any:
    """What an item of a kind that we do not know has to say."""
    read = _BOOKKEEPING.union(_OUTPUT_KEYS)
    members = {key: value for key, value in given.items() if value is not None and key not in read}
    if is_base64(members.get("signature")):  # Gemini signs its steps
        del members["signature"]
    return without_opaque_members(members) or None
