"""The steps of Gemini's Interactions API. Its calls have the shapes in `chat` and `responses`."""

from typing import Any

from ..shape import Id, Json
from . import chat
from .found import FoundTurn
from .reader import Parts, PartShape, Reader, Turns, TurnShape
from .results import has_failed, provider_result, result_of

_ROLES = {
    "user_input": "user",
    "model_output": "assistant",
    "system_input": "system",
    "agent_message": "assistant",  # OpenAI's, from one agent to another
}


class Step(chat.Turn):
    """A turn whose type stands for its role."""

    type: str
    error: Any = None
    added_tools: Any = None
    removed_tools: Any = None

    @staticmethod
    def fits(item: Json) -> bool:
        return isinstance(item.get("type"), str) and item["type"] in _ROLES

    def turns(self, given: Json, at: Reader) -> Turns:
        self.role = self.role or _ROLES[self.type]
        for unwritten in ("error", "added_tools", "removed_tools"):
            if getattr(self, unwritten):
                at.warn_omitted(unwritten)
        return super().turns(given, at)


class ResultStep(TurnShape):
    """A result that stands alone."""

    type: str

    @staticmethod
    def fits(item: Json) -> bool:
        kind = item.get("type")
        is_result = isinstance(kind, str) and kind.endswith("_result") and "call_id" in item
        return is_result and ("result" in item or item.get("is_error") is True)

    def turns(self, given: Json, at: Reader) -> Turns:
        return (FoundTurn("tool", at.part(given)),)


class Result(PartShape):
    """Any `*_result`. Only a function is the caller's own tool."""

    text_field = "result"

    type: str
    call_id: Id
    name: str = ""
    result: Any = None

    def parts(self, given: Json, at: Reader) -> Parts:
        if "result" not in given and not has_failed(given):
            return at.omitted(self.type)
        if self.type != "function_result":
            return (provider_result(given, "result", at, self.call_id, self.name),)
        lists_parts = isinstance(self.result, list)
        return (result_of(given, "result", at, self.call_id, self.name, lists_parts=lists_parts),)
