"""Which of a turn's memories no earlier turn shows."""

from .state import Memory, meaning_of


class Shown:
    """Give it the turns in their order. It knows memories by their places in one list."""

    def __init__(self, memories: list[Memory]) -> None:
        self._ids = [own_id for own_id, *_ in memories]
        self._first_by_meaning: dict[object, int] = {}
        first = self._first_by_meaning.setdefault
        self._meanings = [first(meaning_of(memory), n) for n, memory in enumerate(memories)]
        self.start_afresh()

    def start_afresh(self) -> None:
        self._shown: set[int] = set()
        self._by_id: dict[str | None, set[int]] = {}
        self._up_to_date: set[int] = set()  # a retriever finds the same ones again and again

    def new_among(self, memories: list[int]) -> list[int]:
        if self._up_to_date.issuperset(memories):
            return []
        meanings = {self._meanings[memory] for memory in memories}
        for own_id in {self._ids[memory] for memory in memories} - {None}:
            if outdated := self._by_id.pop(own_id, set()) - meanings:
                self._shown -= outdated
                self._up_to_date.clear()
        new = []
        for memory in memories:
            # The chunks of one document may share an id.
            self._by_id.setdefault(self._ids[memory], set()).add(self._meanings[memory])
            if self._meanings[memory] not in self._shown:
                self._shown.add(self._meanings[memory])
                new.append(memory)
        self._up_to_date.update(memories)
        return new

    def includes(self, memory: Memory) -> bool:
        return self._first_by_meaning.get(meaning_of(memory)) in self._shown
