"""What the blocks of a view have shown so far, and so which memories it still lacks."""

from collections.abc import Iterable

from .memory import Memory, Wording, by_id


class Shown:
    """Give it the blocks in their order."""

    def __init__(self) -> None:
        self._wordings: set[Wording] = set()
        self._last_by_id: dict[str, list[Memory]] = {}

    @property
    def ids(self) -> Iterable[str]:
        return self._last_by_id.keys()

    def add(self, block: list[Memory]) -> None:
        if block:
            self._wordings.update(map(Memory.wording, block))
            self._last_by_id |= by_id(block)

    def missing(self, memories: list[Memory], just_had: list[Memory]) -> list[Memory]:
        """A memory with no id counts as shown only if it is in `just_had` too.

        If the caller left it out and now passes it again, a fact may have changed and changed back.
        """
        shown_ids = {own_id for own_id, group in by_id(memories).items() if self._ends_on(group)}
        shown_wordings = self._wordings.intersection(map(Memory.wording, just_had))
        return [
            memory
            for memory in memories
            if not (memory.id in shown_ids if memory.id else memory.wording() in shown_wordings)
        ]

    def _ends_on(self, group: list[Memory]) -> bool:
        """Whether these, which share an id, are the last that the view says under it."""
        last = [memory.wording() for memory in self._last_by_id.get(group[0].id or "", ())]
        wordings = set(map(Memory.wording, group))
        return wordings.issubset(last) and last[-1] in wordings
