"""Replay a conversation model call by model call in each form, and count what a cache could serve.

Every form's turns and tools are spelled as a context spells them, so that forms differ only in
markup and order, and not by a chat template.
"""

import itertools
import json
import operator
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ibex_formatter.formatting.assembly import Rules
from ibex_formatter.handler import Handler
from ibex_formatter.reading.request import RequestReader
from ibex_formatter.reading.shape import history_key

Encode = Callable[[str], Sequence[int]]
NewNonce = Callable[[], str]

_SEED = 1


class Call(NamedTuple):
    new_messages: list[dict]  # since the call before
    memories: list[dict]


@dataclass(frozen=True)
class Conversation:
    directive: str
    tools: list
    calls: list[Call]


class Cost(NamedTuple):
    sent: int
    uncached: int


def conversations_in(requests: Sequence[dict], new_share: float) -> list[Conversation]:
    """A conversation starts with its request's memories, and draws new ones from the others'."""
    rng = random.Random(_SEED)
    parsed = [RequestReader(request, False).read() for request in requests]
    memories = [
        [
            {"memory_id": memory.memory_id, "category": memory.category, "content": memory.content}
            for memory in (request.packed.memories if request.packed else ())
        ]
        for request in parsed
    ]
    by_text = {memory["content"]: memory for memory in itertools.chain(*memories)}
    conversations = []
    for document, request, own in zip(requests, parsed, memories, strict=True):
        own_texts = {memory["content"] for memory in own}
        others = [memory for text, memory in by_text.items() if text not in own_texts]
        rng.shuffle(others)
        calls = _calls(document[history_key(document)], _retrievals(own, others, new_share, rng))
        conversations.append(Conversation(request.directive, request.tool_schemas, calls))
    return conversations


def _retrievals(
    found: list[dict], unseen: list[dict], new_share: float, rng: random.Random
) -> Iterator[list[dict]]:
    """Each user turn's memories. Those that stay keep their order, which suits a prefix cache."""
    while True:
        yield found
        count = min(round(len(found) * new_share), len(unseen))
        kept = sorted(rng.sample(range(len(found)), len(found) - count))
        found, unseen = [found[index] for index in kept] + unseen[:count], unseen[count:]


def _calls(messages: list[dict], retrievals: Iterator[list[dict]]) -> list[Call]:
    """The model is called after each user turn, and after each run of tool results."""
    calls, pending, found = [], [], []
    for is_models, run in itertools.groupby(messages, lambda turn: turn["role"] == "assistant"):
        pending += run
        if not is_models:
            found = next(retrievals) if pending[-1]["role"] == "user" else found
            calls.append(Call(pending, found))
            pending = []
    return calls


def _format(**request: object) -> dict:
    reply = json.loads(Handler(Rules()).handle(json.dumps(request).encode()).body)
    if reply["status"] != "ok":
        raise SystemExit(f"a request was refused: {reply['error']}")
    return reply


def _prompt(system: str, tools: list, messages: list[dict]) -> str:
    """Tools come before the messages, where chat APIs and templates put them."""
    sections = (_format(tools=tools, messages=[]), _format(messages=messages))
    return "\n\n".join(filter(None, [system, *(s["assembled_context"] for s in sections)]))


def plain_text(conversation: Conversation, _new_nonce: NewNonce) -> Iterator[str]:
    """No markup, ids or categories: each memory is listed once, before a user's turn, and stays."""
    history, shown = [], set()
    for call in conversation.calls:
        history += call.new_messages
        if texts := [m["content"] for m in call.memories if m["content"] not in shown]:
            shown.update(texts)
            listed, turn = "".join(f"- {text}\n" for text in texts), history[-1]
            if not isinstance(turn["content"], str):
                raise SystemExit("each user turn's content must be a string")
            history[-1] = turn | {"content": f"{listed}\n{turn['content']}"}
        yield _prompt(conversation.directive, conversation.tools, history)


def context(
    conversation: Conversation, new_nonce: NewNonce, *, compact: bool, keeps_nonce: bool
) -> Iterator[str]:
    history, first_nonce = [], new_nonce()
    for call in conversation.calls:
        history += call.new_messages
        yield _format(
            directive=conversation.directive,
            messages=history,
            memories=call.memories,
            tools=conversation.tools,
            nonce=first_nonce if keeps_nonce else new_nonce(),
            options={"compact": compact},
        )["assembled_context"]


def view(conversation: Conversation, new_nonce: NewNonce) -> Iterator[str]:
    history, kept = [], {"nonce": new_nonce()}
    for call in conversation.calls:
        history += call.new_messages
        viewed = _format(
            directive=conversation.directive,
            messages=history,
            memories=call.memories,
            options={"view": True},
            **kept,
        )["view"]
        kept = {"state": viewed["state"]}
        yield _prompt(viewed["system"], conversation.tools, viewed["messages"])


FORMS: dict[str, Callable[[Conversation, NewNonce], Iterator[str]]] = {
    "Plain text": plain_text,
    "Default context": partial(context, compact=False, keeps_nonce=False),
    "Default context, one nonce": partial(context, compact=False, keeps_nonce=True),
    "Compact context": partial(context, compact=True, keeps_nonce=False),
    "View": view,
}


def cost_of(prompts: Iterable[Sequence[int]]) -> Cost:
    """An ideal cache: empty at first, it serves the longest prefix shared with any earlier call."""
    earlier, uncached = [], 0
    for prompt in prompts:
        uncached += len(prompt) - max((_shared(prompt, other) for other in earlier), default=0)
        earlier.append(prompt)
    return Cost(sum(map(len, earlier)), uncached)


def _shared(one: Sequence[int], other: Sequence[int]) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, one, other)))
