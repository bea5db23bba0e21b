"""What two users ask, and how the stand-in model answers."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

ROOT = Path(__file__).parents[2]
TRAVEL = json.loads((ROOT / "examples/chat/travel.json").read_bytes())

Json = dict[str, Any]
Delegation = Literal["handoff", "subagent"] | None
Call = tuple[str, Json]  # a tool's name, and its arguments


def _guide(city: str) -> Call:
    return "read_guide", {"city": city}


def _trains(city: str) -> Call:
    return "find_trains", {"city": city}


# Each turn has a user, a question, and the calls in each answer but the last.
BEFORE_THE_RESTART = [
    ("ana", "What should I see around Lisbon?", [[_guide("Lisbon")], [_guide("Sintra")]]),
    ("ben", "How do I get to Porto?", [[_guide("Porto"), _trains("Porto")]]),
    ("ana", "And in the north?", [[_trains("Braga")]]),
]
AFTER_THE_RESTART = [
    ("ben", "Where should I eat?", []),
    ("ana", "Can I have a refund?", [[_guide("Sintra")]]),
    ("ben", "I want a refund too.", [[_trains("Braga")]]),
    ("ana", "Where should I eat?", []),
    ("ben", "Thanks. Sum it up.", []),
]


@dataclass(frozen=True)
class Step:
    """A call to the model: who should make it, and its answer."""

    user: str
    question: str
    agent: Literal["planner", "refunds"]
    history: str  # steps that name the same one share their messages
    calls: list[Call]  # with none, the answer is text

    @property
    def is_subagent(self) -> bool:
        return self.history != self.user

    @property
    def directive(self) -> str:
        return TRAVEL["directive" if self.agent == "planner" else "refunds_directive"]

    @property
    def memories(self) -> list[str]:
        stored = TRAVEL["memories"][self.user]
        return [text for text in stored if any(word in self.question for word in stored[text])]


def steps(delegation: Delegation) -> Iterator[Step]:
    for user, question, rounds in BEFORE_THE_RESTART + AFTER_THE_RESTART:
        answers = [*rounds, []]
        if delegation is None or "refund" not in question:
            yield from (Step(user, question, "planner", user, calls) for calls in answers)
        elif delegation == "handoff":
            yield Step(user, question, "planner", user, [("transfer_to_refunds", {})])
            yield from (Step(user, question, "refunds", user, calls) for calls in answers)
        else:
            yield Step(user, question, "planner", user, [("ask_refunds", {"request": "Refund?"})])
            yield from (Step(user, question, "refunds", f"for {user}", calls) for calls in answers)
            yield Step(user, question, "planner", user, [])
