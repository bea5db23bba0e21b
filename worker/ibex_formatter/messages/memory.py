"""A memory as a view keeps it."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple, Self

from pydantic import Field

from ..formatting.types import AttributedMemory, ScoredMemory
from ..reading.memories import ATTRIBUTE_NAME

Attribute = tuple[Annotated[str, Field(pattern=f"^{ATTRIBUTE_NAME.pattern}$")], str]
Wording = tuple[str | None, str, frozenset[tuple[str, str]]]

_OF_THE_SEARCH = ("score", "distance")  # which differ each time that a memory is found
_NO_ATTRIBUTES = frozenset[tuple[str, str]]()


class Memory(NamedTuple):
    id: str | None
    category: str | None
    text: str
    attributes: tuple[Attribute, ...]

    def __repr__(self) -> str:
        return "<Memory>"  # a tuple's own would show the text

    @classmethod
    def of(cls, given: ScoredMemory) -> Self:
        attributes = tuple(given.attributes.items()) if type(given) is AttributedMemory else ()
        return cls(given.memory_id, given.category, given.content, attributes)

    def wording(self) -> Wording:
        """All that it tells a model."""
        if not self.attributes:
            return self.category, self.text, _NO_ATTRIBUTES
        telling = frozenset(pair for pair in self.attributes if pair[0] not in _OF_THE_SEARCH)
        return self.category, self.text, telling

    def to_write(self) -> AttributedMemory:
        return AttributedMemory(self.id, self.category, self.text, 0, dict(self.attributes))


def by_id(memories: Iterable[Memory]) -> dict[str, list[Memory]]:
    """Those that have one. The chunks of one document may share an id."""
    groups: dict[str, list[Memory]] = {}
    for memory in memories:
        if memory.id is not None:
            groups.setdefault(memory.id, []).append(memory)
    return groups


def replaced(memories: Iterable[Memory], newer: dict[str, list[Memory]]) -> list[Memory]:
    """With each newer wording in the place of the older ones under its id."""
    kept: dict[Memory, None] = {}
    done: set[str] = set()
    for memory in memories:
        if memory.id not in newer:
            kept[memory] = None
        elif memory.id not in done:
            done.add(memory.id)
            kept |= dict.fromkeys(newer[memory.id])
    return list(kept)


def joined(memories: list[Memory], others: list[Memory]) -> list[Memory]:
    """Each of `others` takes the place of an older wording, or else goes last."""
    return list(dict.fromkeys([*replaced(memories, by_id(others)), *others]))
