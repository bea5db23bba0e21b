"""What the markup costs in tokens: for a packer, for short memories, and over a conversation."""

import argparse
import base64
import json
import random
import statistics
import uuid
from collections.abc import Sequence
from pathlib import Path

from benchmarks.support.conversations import FORMS, Encode, conversations_in, cost_of
from benchmarks.support.tables import header, row
from benchmarks.support.workloads import generate
from ibex_formatter import (
    CATEGORY_ORDER,
    ContextFormatter,
    FormatRequest,
    PackedMemories,
    ScoredMemory,
)

_TOKENIZERS = ["HuggingFaceTB/SmolLM3-3B", "ibm-granite/granite-3.3-2b-instruct"]
_MARKUPS = {"Default": False, "Compact": True}
_SEED, _SAMPLES = 1, 500
SHORT_MEMORIES = (
    "Prefers a window seat on long flights.",
    "Is allergic to peanuts and shellfish.",
    "Moved to Porto in March.",
    "Works as a nurse on night shifts.",
    "Has a daughter named Clara.",
    "Wants replies in British English.",
    "Pays with the company card.",
    "Missed a connection in Frankfurt last year.",
    "Does not drink coffee after noon.",
    "Is training for a half marathon.",
    "Asked for invoices as PDF files.",
    "Travels with a small dog.",
    "Dislikes phone calls before nine.",
    "Speaks Portuguese and some German.",
    "Renewed the annual plan in January.",
    "Always confirm the date before booking.",
    "Uses a Linux laptop for work.",
    "Stayed at the Harbour Hotel twice.",
    "Keeps hotel costs under 150 euros.",
    "Visits family in Leeds every summer.",
)


class Sampler:
    """Counts contexts under seeded nonces and ids, since their spelling changes the count."""

    def __init__(self, encode: Encode, compact: bool) -> None:
        self._encode, self._formatter = encode, ContextFormatter(compact=compact)
        self._rng = random.Random(_SEED)

    def nonce(self) -> str:
        return base64.urlsafe_b64encode(self._rng.randbytes(16)).decode().rstrip("=")

    def memory(self, text: str, has_category: bool, memory_id: str = "") -> ScoredMemory:
        category = self._rng.choice(CATEGORY_ORDER)
        memory_id = memory_id or str(uuid.UUID(int=self._rng.getrandbits(128), version=4))
        return ScoredMemory(memory_id, category if has_category else None, text)

    def markup(self, memories: Sequence[ScoredMemory], nonce: str, has_notice: bool) -> int:
        """The tokens beyond those of the memories' texts, each counted alone."""
        request = FormatRequest(packed=PackedMemories(memories), nonce=nonce)
        context = self._formatter.format(request)
        written = context.assembled_context if has_notice else context.sections["memories"]
        return len(self._encode(written)) - text_tokens(self._encode, [m.content for m in memories])


def text_tokens(encode: Encode, texts: Sequence[str]) -> int:
    return sum(len(encode(text)) for text in texts)


def markup_share(encode: Encode, compact: bool, has_category: bool, has_notice: bool) -> str:
    sampler = Sampler(encode, compact)

    def sample() -> int:
        memories = [sampler.memory(text, has_category) for text in SHORT_MEMORIES]
        return sampler.markup(memories, sampler.nonce(), has_notice)

    markup = statistics.mean(sample() for _ in range(_SAMPLES))
    total = markup + text_tokens(encode, SHORT_MEMORIES)
    return f"{markup / total:.1%} of {total:,.0f}"


def budget(encode: Encode, compact: bool) -> list[str]:
    """The notice, the block that memories share, and three kinds of memory."""
    sampler, samples = Sampler(encode, compact), []
    for number in range(_SAMPLES):
        nonce, text = sampler.nonce(), SHORT_MEMORIES[number % len(SHORT_MEMORIES)]
        bare = sampler.memory(text, False)
        alone = sampler.markup([bare], nonce, False)
        notice = sampler.markup([bare], nonce, True) - alone
        added = (bare, sampler.memory(text, True), sampler.memory(text, True, "m-2"))
        each = [sampler.markup([bare, memory], nonce, False) - alone for memory in added]
        # Default blocks share nothing, and this difference would be a missing line break.
        block = alone - each[0] if compact else 0
        samples.append((notice, block, *each))
    return [f"{statistics.mean(s):.0f} ({max(s)})" for s in zip(*samples, strict=True)]


def print_budgets(encoders: dict[str, Encode]) -> None:
    kinds = ("Each memory: UUID", "UUID and category", "Id `m-2` and category")
    header("Mean tokens (most)", "Markup", "Notice", "Shared block", *kinds)
    for name, encode in encoders.items():
        for markup, compact in _MARKUPS.items():
            row(name, markup, *budget(encode, compact))


def print_shares(encoders: dict[str, Encode]) -> None:
    cases = {
        "No category, no notice": (False, False),
        "No category, notice": (False, True),
        "Categories, no notice": (True, False),
        "Categories, notice": (True, True),
    }
    header("Markup's share of twenty short memories", "Text tokens", "Markup", *cases)
    for name, encode in encoders.items():
        for markup, compact in _MARKUPS.items():
            shares = (markup_share(encode, compact, *case) for case in cases.values())
            row(name, text_tokens(encode, SHORT_MEMORIES), markup, *shares)


def print_conversations(encoders: dict[str, Encode], requests: list[dict], new: float) -> None:
    conversations = conversations_in(requests, new)
    calls = sum(len(conversation.calls) for conversation in conversations)
    title = f"Mean tokens a conversation ({len(conversations)}, with {calls} model calls)"
    header(title, "Form", "Sent", "Uncached", "Uncached, against the default")
    for name, encode in encoders.items():
        costs = {}
        for form, prompts in FORMS.items():
            nonce = Sampler(encode, compact=False).nonce
            each = [cost_of(map(encode, prompts(one, nonce))) for one in conversations]
            costs[form] = [statistics.mean(column) for column in zip(*each, strict=True)]
        _, default = costs["Default context"]
        for form, (sent, uncached) in costs.items():
            row(name, form, f"{sent:,.0f}", f"{uncached:,.0f}", f"{uncached / default:.1%}")


def load_encoder(name: str) -> Encode:
    from tokenizers import Tokenizer  # the tests run without it

    tokenizer = Tokenizer.from_pretrained(name).compile()
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark tokens", description=__doc__)
    parser.add_argument("--tokenizers", nargs="+", default=_TOKENIZERS, help="on Hugging Face")
    parser.add_argument(
        "--requests", type=Path, metavar="FILE", help="JSON Lines, with OpenAI Chat histories"
    )
    parser.add_argument(
        "--new-memories",
        type=float,
        default=0.5,
        metavar="SHARE",
        help="how many of a user turn's memories are new, from 0 to 1 (default: %(default)s)",
    )
    options = parser.parse_args()
    if not 0 <= options.new_memories <= 1:
        parser.error("--new-memories must be from 0 to 1")
    lines = options.requests.read_bytes().splitlines() if options.requests else None
    requests = [json.loads(line) for line in lines or generate("typical/ascii") if line.strip()]
    encoders = {name: load_encoder(name) for name in options.tokenizers}

    print_budgets(encoders)
    print_shares(encoders)
    print_conversations(encoders, requests, options.new_memories)
