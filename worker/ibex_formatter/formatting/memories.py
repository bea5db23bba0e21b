"""The memories, each checked and put in order."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, Final

from . import text
from .screening import Screen
from .types import CATEGORY_ORDER, SKIPPED_MEMORY, AttributedMemory, Place, ScoredMemory

MAX_LABEL_LENGTH: Final = 256


def screened_in_order(
    memories: Iterable[ScoredMemory], screen: Screen, is_numbered: bool = True
) -> list[ScoredMemory]:
    """If `is_numbered`, a memory with no id gets its place in the list for one."""
    memories = list(memories)
    checks = _Checks(memories, screen)
    are_plain = checks.ids_are_plain and checks.texts_are_plain
    by_category: dict[str | None, list[ScoredMemory]] = {name: [] for name in CATEGORY_ORDER}
    others: list[ScoredMemory] = []
    for index, memory in enumerate(memories):
        is_plain = are_plain and type(memory) is ScoredMemory and type(memory.category) is str
        if not (is_plain and memory.category in by_category):
            if memory is SKIPPED_MEMORY:
                continue
            memory = checks.screened(memory, index)
            if memory.memory_id is None and is_numbered:
                memory.memory_id = str(index + 1)
        by_category.get(memory.category, others).append(memory)
    # The sort is stable, so those with no category keep their retriever's ranking.
    others.sort(key=lambda m: (0, m.category, m.memory_id or "") if m.category else (1,))
    return list(chain(*by_category.values(), others))


class _Checks:
    def __init__(self, memories: list[ScoredMemory], screen: Screen) -> None:
        self._screen, self._tokens = screen, screen.forgeries.in_memory
        self._sent_ids: set[str] = set()
        ids: list[Any] = [memory.memory_id for memory in memories]
        self.texts_are_plain = screen.are_plain([m.content for m in memories], self._tokens)
        self.ids_are_plain = (
            screen.are_plain(ids, self._tokens)
            and "".join(ids).isprintable()
            and len(set(ids) - {""}) == len(ids)
            and max(map(len, ids), default=0) <= MAX_LABEL_LENGTH
        )

    def screened(self, memory: ScoredMemory, index: int) -> ScoredMemory:
        screen, place = self._screen, ("memories", index)
        memory_id, category, body = memory.memory_id, memory.category, memory.content
        if memory_id is not None and not self.ids_are_plain:
            memory_id = self._label(memory_id, (*place, "memory_id"))
        if category is not None:
            category = self._label(category, (*place, "category"))
            if (folded := category.strip().lower()) in CATEGORY_ORDER:
                category = folded
        if not self.texts_are_plain:
            body = screen.inspect(body, (*place, "content"), self._tokens)
        if memory_id in self._sent_ids:
            screen.warn("duplicate_memory", (*place, "memory_id"))
        elif memory_id is not None:
            self._sent_ids.add(memory_id)
        if type(memory) is not AttributedMemory:
            return ScoredMemory(memory_id, category, body)
        attributes = {
            name: screen.inspect(text.as_one_clean_line(value), place, self._tokens)
            for name, value in memory.attributes.items()
        }
        return AttributedMemory(memory_id, category, body, attributes=attributes)

    def _label(self, value: object, place: Place) -> str:
        return self._screen.inspect_line(value, place, self._tokens, MAX_LABEL_LENGTH)
