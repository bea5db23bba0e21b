"""Which results come from the tools on a list. Often only a call names its tool."""

import glob
from collections.abc import Iterable
from fnmatch import fnmatchcase

from .types import ToolCall, ToolResult


class ListedTools:
    """Show it the calls and results in their order, since a later call may reuse an id."""

    def __init__(self, names: Iterable[str]) -> None:
        """In a name, `*` stands for any text."""
        self._names = {names} if isinstance(names, str) else set(names)
        self._patterns = [glob.escape(n).replace("[*]", "*") for n in self._names if "*" in n]
        self._all_listed_by_id: dict[str, bool] = {}
        self._answered: set[str] = set()

    def note(self, call: ToolCall) -> None:
        if call.id and self._names:
            earlier = call.id in self._answered or self._all_listed_by_id.get(call.id, True)
            self._all_listed_by_id[call.id] = earlier and self._is_listed(call.name)
            self._answered.discard(call.id)

    def gave(self, result: ToolResult) -> bool:
        """Only if the result has a name, and every name that it may have is listed."""
        if not self._names:
            return False
        self._answered.add(result.id)
        by_its_calls = self._all_listed_by_id.get(result.id, bool(result.name))
        return by_its_calls and (not result.name or self._is_listed(result.name))

    def _is_listed(self, name: str) -> bool:
        return name in self._names or any(fnmatchcase(name, each) for each in self._patterns)
