"""The history of one call, and what the model has done since the user's latest turn."""

from bisect import bisect
from dataclasses import dataclass

from ..formatting.types import Message
from ..reading.history.found import author_of
from ..reading.history.reasoning import holds_reasoning
from ..reading.history.results import listed
from ..reading.request import RequestReader
from .user_turns import UserTurn


@dataclass(slots=True, repr=False)
class History:
    reader: RequestReader
    turns: list[Message]
    user_turns: list[UserTurn]  # of which there is at least one

    def latest_is_answered(self) -> bool:
        """A last turn with nothing but the model's words is a prefill, and no answer yet."""
        answers = [self.turns[number] for number in self._after_latest()]
        if len(answers) == 1 and author_of(answers[0]) == "model":
            is_text = all(isinstance(part, str) for part in listed(answers[0].content))
            return not is_text or self.latest_has_reasoning()
        return bool(answers)

    def latest_has_reasoning(self) -> bool:
        later = self._after_latest()
        return any(holds_reasoning(self.turns[n], self.reader.item_of(n)[0]) for n in later)

    def compactions(self) -> set[int]:
        """How many user turns come before each of the provider's summaries, which replaces them."""
        if not self.reader.at.compactions:
            return set()
        places = [turn.found.places[0] for turn in self.user_turns]
        return {bisect(places, place) for place in self.reader.at.compactions}

    def _after_latest(self) -> list[int]:
        later = range(self.user_turns[-1].number + 1, len(self.turns))
        return [number for number in later if author_of(self.turns[number]) != "system"]
