"""A user's answer to a request to run a tool. A denial is written as the call's failed result."""

from ..cursor import as_text
from ..shape import Id, Json
from .found import Denial, FoundResult, Output
from .reader import Parts, PartShape, Reader


def denial(answer: object, at: Reader, call_id: str, name: str = "") -> FoundResult:
    reason = answer.get("reason") if isinstance(answer, dict) else None
    text = as_text(reason, "reason") or "denied"
    # The reason is quoted only where a tool's output imitates a denial.
    outputs: list[Output] = [(at.place("reason"), "text_or_data")]
    return FoundResult(text, call_id, name, True, at.place(), outputs, treatment="exempt")


def is_denial(answer: object) -> bool:
    return isinstance(answer, dict) and answer.get("approved", answer.get("approve")) is False


class Request(PartShape):
    """Vercel's, which stands beside the call. Its answer gives only the request's id."""

    type: str
    approval_id: Id
    tool_call_id: Id

    def parts(self, given: Json, at: Reader) -> Parts:
        if not at.is_in_output:
            at.approvals.call_by_request[self.approval_id] = self.tool_call_id
        return at.omitted(self.type)


class Response(PartShape):
    """Vercel's, or OpenAI's for a call of an MCP server."""

    type: str
    approval_id: Id = ""
    approval_request_id: Id = ""

    def parts(self, given: Json, at: Reader) -> Parts:
        if not is_denial(given):
            return at.omitted(self.type)
        request = self.approval_id or self.approval_request_id
        call_id = at.approvals.call_by_request.get(request, request)
        if not _failure_follows(call_id, at):
            return (denial(given, at, call_id),)
        at.warn_omitted()
        return (Denial(self.type, call_id),)


def _failure_follows(call_id: str, at: Reader) -> bool:
    """Once the run goes on, Vercel repeats a denial as the call's result."""
    approvals = at.approvals
    if approvals.last_failures is None:
        approvals.last_failures = {
            str(part.get("toolCallId")): index
            for index, item in enumerate(at.history())
            if type(item.get("content")) is list
            for part in filter(_is_failure, item["content"])
        }
    return at.path[0] != "directive" and approvals.last_failures.get(call_id, -1) >= int(at.path[1])


def _is_failure(part: object) -> bool:
    output = part.get("output") if type(part) is dict else None
    return type(output) is dict and output.get("type") in ("execution-denied", "error-text")
