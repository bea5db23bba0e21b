"""Which shape reads each item of a history, and each part of a turn."""

from typing import Final

from ..shape import Json, spellings
from . import (
    anthropic,
    approvals,
    bedrock,
    chat,
    gemini,
    interactions,
    langchain,
    mcp,
    pydantic_ai,
    responses,
    vercel,
)
from .reader import PartShape, Reader, TurnShape
from .results import OUTPUT_ENDINGS

# An item is read by the first that fits. A new shape must take no item that is read rightly.
TURN_SHAPES: Final[tuple[type[TurnShape], ...]] = (
    vercel.MessageWithBoth,
    chat.Turn,
    langchain.LangChainEnvelope,
    langchain.LangChainMessage,
    pydantic_ai.ModelMessage,
    vercel.SteeredMessage,
    gemini.Content,
    interactions.Step,
    interactions.ResultStep,
    responses.Item,
)
_TESTS_AND_SHAPES = [(shape.fits, shape) for shape in TURN_SHAPES]

PARTS_BY_TYPE: Final[dict[str, type[PartShape]]] = {
    "text": chat.Text,
    "input_text": chat.Text,
    "output_text": chat.Text,
    "refusal": chat.Refusal,
    "function_call": chat.Call,
    "tool_use": chat.Call,
    "tool_result": anthropic.Result,
    "mcp_tool_result": anthropic.McpResult,
    "document": anthropic.Document,
    "search_result": anthropic.Passage,
    "compaction": anthropic.Passage,
    "resource": mcp.Resource,
    "invalid_tool_call": langchain.InvalidCall,
    "tool_call_chunk": langchain.InvalidCall,
    "server_tool_result": langchain.ServerResult,
    "text-plain": langchain.PlainText,
    "dynamic-tool": vercel.ToolPart,
    "tool-invocation": vercel.Invocation,
    "steering-message": vercel.Steering,
    "tool-approval-request": approvals.Request,
    "tool-approval-response": approvals.Response,
    "mcp_approval_request": anthropic.ServerCall,
    "mcp_approval_response": approvals.Response,
    "mcp_server_tool_result": interactions.Result,
    "step-start": bedrock.Nothing,
}

_PARTS_BY_ENDING: Final[dict[str | tuple[str, ...], type[PartShape]]] = {
    "_tool_use": anthropic.ServerCall,
    "_tool_result": anthropic.ServerResult,
    "_call": responses.HostedCall,
    OUTPUT_ENDINGS: responses.Output,
    "_result": interactions.Result,
}

# For a part with no type.
_PARTS_BY_KEY: Final[dict[str, type[PartShape]]] = {
    "function_call": chat.Call,
    "function_response": gemini.FunctionResponse,
    "tool_call": gemini.ServerCall,
    "tool_response": gemini.ServerResponse,
    "executable_code": gemini.Code,
    "code_execution_result": gemini.CodeResult,
    "tool_use": bedrock.ToolUse,
    "tool_result": bedrock.Result,
    "document": bedrock.Document,
    "guard_content": bedrock.GuardContent,
    "citations_content": bedrock.CitationsContent,
    "search_result": anthropic.Passage,
    "cache_point": bedrock.Nothing,
}
_PARTS_BY_SPELLING = {
    key: shape for name, shape in _PARTS_BY_KEY.items() for key in spellings(name)
}


def _shape_of_type(kind: str) -> type[PartShape] | None:
    if shape := PARTS_BY_TYPE.get(kind):
        return shape
    if kind.startswith("tool-"):
        return vercel.ToolPart
    return next((shape for end, shape in _PARTS_BY_ENDING.items() if kind.endswith(end)), None)


def new_reader(document: Json) -> Reader:
    return Reader(document, _TESTS_AND_SHAPES, chat.Turn, _shape_of_type, _PARTS_BY_SPELLING)


def unsent_attributes(value: object) -> set[str]:
    """Those of a framework's object that no model sees, and that may have no JSON form."""
    return pydantic_ai.unsent_attributes(value) or langchain.unsent_attributes(value)


def without_unsent(item: object) -> object:
    """An item of a history, less what a view has no use for and may be large."""
    if type(item) is not dict or "role" in item:
        return item
    key = pydantic_ai.unsent_key(item) or langchain.unsent_key(item)
    return item | {key: None} if key in item else item


def place_in_item(item: Json, field: str) -> list[str]:
    """The key of `item` that a field of the core's turn came from, where there is one."""
    if field in item or chat.Turn.fits(item) or item.keys().isdisjoint(("type", "parts")):
        return [field]
    return ["parts"] if field == "content" and "parts" in item else []
