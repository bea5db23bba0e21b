"""The memories, each checked and put in order."""

from collections.abc import Iterable
from itertools import chain
from operator import countOf
from typing import Any, Final

from . import text
from .screening import Screen
from .types import CATEGORY_ORDER, AttributedMemory, ScoredMemory

MAX_LABEL_LENGTH: Final = 256


def screened_in_order(memories: Iterable[ScoredMemory], screen: Screen) -> list[ScoredMemory]:
    memories = list(memories)
    are_plain, sent_ids = _are_plain(memories, screen), set[str]()
    by_category: dict[str | None, list[ScoredMemory]] = {name: [] for name in CATEGORY_ORDER}
    others: list[ScoredMemory] = []
    for index, memory in enumerate(memories):
        is_plain = are_plain and type(memory) is ScoredMemory and type(memory.category) is str
        if not (is_plain and memory.category in by_category):
            memory = _screened(memory, index, screen, sent_ids)
        by_category.get(memory.category, others).append(memory)
    # The sort is stable, so those with no category keep their retriever's ranking.
    others.sort(key=lambda m: (0, m.category, m.memory_id) if m.category else (1,))
    return list(chain(*by_category.values(), others))


def _are_plain(memories: list[ScoredMemory], screen: Screen) -> bool:
    """Whether no id or text needs screening. Memories are many and short, so this saves time."""
    ids: list[Any] = [memory.memory_id for memory in memories]
    texts = ids + [memory.content for memory in memories]
    return (
        countOf(map(type, texts), str) == len(texts)
        and screen.is_plain("\n".join(texts), screen.forgeries.in_memory)
        and "".join(ids).isprintable()
        and len(set(ids) - {""}) == len(ids)
        and max(map(len, ids), default=0) <= MAX_LABEL_LENGTH
    )


def _screened(memory: ScoredMemory, index: int, screen: Screen, sent_ids: set[str]) -> ScoredMemory:
    place, tokens = ("memories", index), screen.forgeries.in_memory
    memory_id, category = memory.memory_id, memory.category
    if memory_id is not None:
        memory_id = screen.inspect_line(memory_id, (*place, "memory_id"), tokens, MAX_LABEL_LENGTH)
    if category is not None:
        category = screen.inspect_line(category, (*place, "category"), tokens, MAX_LABEL_LENGTH)
        if (folded := category.strip().lower()) in CATEGORY_ORDER:
            category = folded
    body = screen.inspect(memory.content, (*place, "content"), tokens)
    if memory_id in sent_ids:
        screen.warn("duplicate_memory", (*place, "memory_id"))
    elif memory_id is not None:
        sent_ids.add(memory_id)
    memory_id = memory_id or str(index + 1)
    if type(memory) is not AttributedMemory:
        return ScoredMemory(memory_id, category, body)
    attributes = {
        name: screen.inspect(text.as_one_clean_line(value), place, tokens)
        for name, value in memory.attributes.items()
    }
    return AttributedMemory(memory_id, category, body, attributes=attributes)
