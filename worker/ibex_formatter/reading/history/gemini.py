"""Gemini. Vercel's UI messages have the same turn: a role and `parts`."""

from typing import Any

from ...formatting.history import TOOL_ROLES
from ...formatting.types import ToolCall
from ..cursor import as_text
from ..lost_text import refuse_empty_turn, warn_of_prose
from ..shape import Id, Json
from .chat import warn_of_unwritten
from .found import FoundResult, FoundTurn
from .reader import Parts, PartShape, Reader, Turns, TurnShape
from .results import listed, pass_failure_down, provider_result, result_of

_CODE_TOOL = "code_execution"


class Content(TurnShape):
    """A role and its parts."""

    role: str = ""
    parts: Any

    @staticmethod
    def fits(item: Json) -> bool:
        return bool(item.get("parts")) and not item.get("content")

    def turns(self, given: Json, at: Reader) -> Turns:
        parts = at.parts(self.parts, "parts")
        pass_failure_down(given, parts)
        if not warn_of_unwritten(given, at, ("parts",)) and not parts:
            refuse_empty_turn(given, Content, "parts", at)
        warn_of_prose(given, Content, at)
        role = {"model": "assistant", "": "user"}.get(self.role.strip(), self.role)
        name = given["name"] if type(given.get("name")) is str else ""
        turn = FoundTurn(role, parts, name, [at.place("parts")])
        if role.strip().lower() in TOOL_ROLES:
            whole = FoundResult(parts, place=at.place(), outputs=[(at.place("parts"), "parts")])
            turn.results = [*(part for part in parts if isinstance(part, FoundResult)), whole]
        return (turn,)


class FunctionResponse(PartShape):
    text_field = "response"

    id: Id = ""
    name: str = ""
    response: Any = None

    def parts(self, given: Json, at: Reader) -> Parts:
        result = result_of(given, "response", at, self.id, self.name)
        result.outputs = [(at.place("response"), "text_or_data")]
        if given.get("parts") is not None:
            media = at.in_output(at.parts, given["parts"], "parts")
            result.content = listed(result.content) + media
            result.outputs = [*result.outputs, (at.place("parts"), "parts")]
        return (result,)


class _ServerTool(PartShape):
    id: Id = ""
    tool_name: str = ""
    tool_type: str = ""


class ServerCall(_ServerTool):
    text_field = "args"

    arguments: Any = None

    def parts(self, given: Json, at: Reader) -> Parts:
        arguments = as_text(self.arguments, "arguments")
        return (ToolCall(self.tool_name or self.tool_type, arguments, self.id),)


class ServerResponse(_ServerTool):
    text_field = "response"

    def parts(self, given: Json, at: Reader) -> Parts:
        return (provider_result(given, "response", at, self.id, self.tool_name or self.tool_type),)


class Code(PartShape):
    id: Id = ""
    code: str

    def parts(self, given: Json, at: Reader) -> Parts:
        return (ToolCall(_CODE_TOOL, self.code, self.id),)


class CodeResult(PartShape):
    text_field = "output"

    id: Id = ""
    outcome: str = ""
    output: str = ""

    def parts(self, given: Json, at: Reader) -> Parts:
        failed = self.outcome in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
        return (
            FoundResult(self.output, self.id, _CODE_TOOL, failed, at.place(), treatment="exempt"),
        )
