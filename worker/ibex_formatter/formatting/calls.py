"""How each tool result is treated. Often only its call can tell, so this keeps a table by id."""

import glob
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Literal

from .types import ToolCall, ToolResult

Treatment = Literal[
    "contained",
    "parsed",  # by the provider or the model's own code, which quoting would break
    "trusted",  # by the caller
    "exempt",  # the provider ran the tool, or the result is the user's decision
]
_STRICTEST_FIRST = ("contained", "parsed", "trusted", "exempt")


class Calls:
    """Show it the calls and results in their order, since a later call may reuse an id."""

    def __init__(self, trusted_tools: Iterable[str]) -> None:
        """In a tool's name, `*` stands for any text."""
        self._names = {trusted_tools} if isinstance(trusted_tools, str) else set(trusted_tools)
        self._patterns = [glob.escape(n).replace("[*]", "*") for n in self._names if "*" in n]
        self._treatment_by_id: dict[str, Treatment] = {}
        self._unanswered: set[str] = set()

    def note(self, call: ToolCall, treatment: Treatment = "contained") -> None:
        if not call.id:
            return
        if self._names and treatment != "exempt" and self._is_trusted(call.name):
            treatment = "trusted"
        if call.id in self._unanswered:  # its result may be that of either call
            treatment = min(treatment, self._treatment_by_id[call.id], key=_STRICTEST_FIRST.index)
        self._treatment_by_id[call.id] = treatment
        self._unanswered.add(call.id)

    def note_denial(self, call_id: str) -> None:
        self._treatment_by_id[call_id] = "exempt"

    def treatment_of(self, result: ToolResult) -> Treatment:
        self._unanswered.discard(result.id)
        by_its_call = self._treatment_by_id.get(result.id)
        if result.name and by_its_call in (None, "trusted"):  # both of its names must be trusted
            return "trusted" if self._is_trusted(result.name) else "contained"
        return by_its_call or "contained"

    def _is_trusted(self, name: str) -> bool:
        return name in self._names or any(fnmatchcase(name, each) for each in self._patterns)
