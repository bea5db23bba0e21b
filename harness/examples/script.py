"""What two users ask, and how the stand-in model answers."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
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


@dataclass(frozen=True)
class Question:
    user: str
    text: str
    rounds: list[list[Call]]  # the calls in each answer but the last

    @property
    def typed(self) -> str:
        return self.text


@dataclass(frozen=True)
class Edit:
    """A user corrects a memory or, with no text, deletes it."""

    user: str
    memory_id: str
    text: str | None

    @property
    def typed(self) -> str:
        return (
            f"/correct {self.memory_id} {self.text}" if self.text else f"/delete {self.memory_id}"
        )


BEFORE_THE_RESTART: list[Question | Edit] = [
    Question("ana", "What should I see around Lisbon?", [[_guide("Lisbon")], [_guide("Sintra")]]),
    Question("ben", "How do I get to Porto?", [[_guide("Porto"), _trains("Porto")]]),
    Question("ana", "And in the north?", [[_trains("Braga")]]),
]
AFTER_THE_RESTART: list[Question | Edit] = [
    Question("ben", "Where should I eat?", []),
    Question("ana", "Can I have a refund?", [[_guide("Sintra")]]),
    Edit("ana", "diet", "Is vegan."),
    Edit("ben", "access", None),
    Question("ben", "I want a refund too.", [[_trains("Braga")]]),
    Question("ana", "Where should I eat?", []),
    Question("ben", "And Lisbon?", [[_guide("Lisbon")]]),  # the search finds the deleted memory
    Question("ben", "Thanks. Sum it up.", []),
]


@dataclass(frozen=True)
class Step:
    """A call to the model: who should make it, and its answer."""

    user: str
    question: str
    wordings: dict[str, list[str]]  # of each of the user's memories by id, the newest last
    deleted: list[str]  # ids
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
    def memories(self) -> list[Json]:
        """What the search finds, deleted or not."""
        return [
            {"id": memory["id"], "text": self.wordings[memory["id"]][-1]}
            for memory in TRAVEL["memories"][self.user]
            if any(word in self.question for word in memory["keywords"])
        ]


def steps(delegation: Delegation) -> Iterator[Step]:
    edits: list[Edit] = []
    for line in BEFORE_THE_RESTART + AFTER_THE_RESTART:
        if isinstance(line, Edit):
            edits.append(line)
        else:
            own_edits = [edit for edit in edits if edit.user == line.user]
            yield from _steps_of(line, own_edits, delegation)


def _steps_of(question: Question, edits: list[Edit], delegation: Delegation) -> Iterator[Step]:
    user = question.user
    wordings = {memory["id"]: [memory["text"]] for memory in TRAVEL["memories"][user]}
    for edit in edits:
        if edit.text:
            wordings[edit.memory_id].append(edit.text)
    deleted = [edit.memory_id for edit in edits if not edit.text]
    step = partial(Step, user, question.text, wordings, deleted)

    answers = [*question.rounds, []]
    if delegation is None or "refund" not in question.text:
        yield from (step("planner", user, calls) for calls in answers)
    elif delegation == "handoff":
        yield step("planner", user, [("transfer_to_refunds", {})])
        yield from (step("refunds", user, calls) for calls in answers)
    else:
        yield step("planner", user, [("ask_refunds", {"request": "Refund?"})])
        yield from (step("refunds", f"for {user}", calls) for calls in answers)
        yield step("planner", user, [])
