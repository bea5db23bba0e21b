"""The memories section: each memory checked, put in order and written as a block."""

from collections.abc import Iterable
from itertools import chain
from operator import countOf
from typing import Any, Final

from . import forgery, markup, text
from .screening import Screen, Texts
from .types import CATEGORY_ORDER, AttributedMemory, ScoredMemory

MAX_LABEL_LENGTH: Final = 256

_PLAIN_IN_A_LABEL = bytes(range(0x20, 0x7F)).replace(b"[", b"")


class Memories:
    def __init__(self, memories: Iterable[ScoredMemory], screen: Screen) -> None:
        self._screen = screen
        memories = list(memories)
        self._texts = Texts([memory.content for memory in memories], forgery.defuse_memory)
        self._sent_ids: set[str] = set()
        ids: list[Any] = [memory.memory_id for memory in memories]
        all_plain = self._texts.are_plain and _are_plain(ids)

        by_category: dict[str | None, list[ScoredMemory]] = {name: [] for name in CATEGORY_ORDER}
        others: list[ScoredMemory] = []
        for index, memory in enumerate(memories):
            is_plain = all_plain and type(memory) is ScoredMemory and type(memory.category) is str
            if not (is_plain and memory.category in by_category):
                memory = self._screened(memory, index)
            by_category.get(memory.category, others).append(memory)
        # The sort is stable, so those with no category keep their retriever's ranking.
        others.sort(key=lambda m: (0, m.category, m.memory_id) if m.category else (1,))
        self.ordered = list(chain(*by_category.values(), others))

    def blocks(self, nonce: str) -> list[str]:
        return write_blocks(self.ordered, nonce, self._screen)

    def quote(self, nonce: str) -> bool:
        labels = [f"{memory.memory_id}\n{memory.category or ''}" for memory in self.ordered]
        for memory in self.ordered:
            labels += memory.attributes.values() if type(memory) is AttributedMemory else ()
        return self._texts.quote(nonce) or Texts(labels, str).quote(nonce)

    def _screened(self, memory: ScoredMemory, index: int) -> ScoredMemory:
        screen, path = self._screen, f"memories[{index}]"
        memory_id, category, body = str(index + 1), memory.category, memory.content
        if memory.memory_id is not None:
            memory_id = self._label(memory.memory_id, f"{path}.memory_id")
        if category is not None:
            category = self._label(category, f"{path}.category")
            if (folded := category.strip().lower()) in CATEGORY_ORDER:
                category = folded
        if not self._texts.are_plain:
            body = screen.outside(body, f"{path}.content", forgery.defuse_memory)
        if memory.memory_id is not None:
            if memory_id in self._sent_ids:
                screen.warn("duplicate_memory", f"{path}.memory_id")
            self._sent_ids.add(memory_id)
        if type(memory) is not AttributedMemory:
            return ScoredMemory(memory_id, category, body)
        attributes = {
            name: screen.outside(text.as_one_clean_line(value), path, forgery.defuse_memory)
            for name, value in memory.attributes.items()
        }
        return AttributedMemory(memory_id, category, body, attributes=attributes)

    def _label(self, value: object, path: str) -> str:
        if type(value) is str and 0 < len(value) <= MAX_LABEL_LENGTH and _is_plain(value):
            return value
        return self._screen.one_line(value, path, MAX_LABEL_LENGTH, forgery.defuse_memory)


def write_blocks(screened: list[ScoredMemory], nonce: str, screen: Screen) -> list[str]:
    blocks = markup.memory_blocks(screened, nonce)
    # Defused after escaping, or the & of each entity would be escaped too.
    return list(map(forgery.defuse_memory, blocks)) if screen.harden else blocks


def _are_plain(ids: list[Any]) -> bool:
    """Whether all are short, distinct strings that need no screening."""
    return (
        countOf(map(type, ids), str) == len(ids)
        and _is_plain("".join(ids))
        and len(distinct := set(ids)) == len(ids)
        and "" not in distinct
        and max(map(len, ids), default=0) <= MAX_LABEL_LENGTH
    )


def _is_plain(label: str) -> bool:
    return label.isascii() and not label.encode().translate(None, _PLAIN_IN_A_LABEL)
