"""The history of one call, and what the model has done since the user's latest turn."""

from bisect import bisect
from dataclasses import dataclass

from ..formatting.types import Message
from ..reading.history.found import author_of
from ..reading.history.reasoning import holds_reasoning
from ..reading.request import RequestReader
from .user_turns import UserTurn


@dataclass(slots=True, repr=False)
class History:
    reader: RequestReader
    turns: list[Message]
    user_turns: list[UserTurn]  # of which there is at least one

    def latest_is_answered(self) -> bool:
        return bool(self._answers_to_latest())

    def reasoning_follows_latest(self) -> bool:
        answers = self._answers_to_latest()
        return any(holds_reasoning(self.turns[n], self.reader.item_of(n)[0]) for n in answers)

    def compactions(self) -> set[int]:
        """For each, how many user turns the provider has summarised, and so no longer sends."""
        places = (
            [turn.found.places[0] for turn in self.user_turns] if self.reader.at.compactions else []
        )
        return {bisect(places, place) for place in self.reader.at.compactions}

    def _answers_to_latest(self) -> list[int]:
        later = range(self.user_turns[-1].number + 1, len(self.turns))
        return [number for number in later if author_of(self.turns[number]) != "system"]
