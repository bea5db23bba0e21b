"""Which results come from tools that the caller trusts. Often only a call names its tool."""

from collections.abc import Iterable

from .types import ToolCall, ToolResult


class TrustedTools:
    """Show it the calls and results in their order, since a later call may reuse an id."""

    def __init__(self, names: Iterable[str]) -> None:
        self._trusted = {names} if isinstance(names, str) else set(names)
        self._names_by_id: dict[str, set[str]] = {}
        self._answered: set[str] = set()

    def note(self, call: ToolCall) -> None:
        if call.id in self._answered:
            self._answered.remove(call.id)
            self._names_by_id.pop(call.id, None)
        if call.id and self._trusted:
            self._names_by_id.setdefault(call.id, set()).add(call.name)

    def gave(self, result: ToolResult) -> bool:
        """Only if the result has a name, and every name that it may have is trusted."""
        self._answered.add(result.id)
        called = self._names_by_id.get(result.id, set())
        is_named = result.name in self._trusted if result.name else bool(called)
        return is_named and called <= self._trusted
