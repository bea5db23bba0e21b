"""What a local view costs, beside a round trip of the same history through `json`."""

import argparse
import json
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from benchmarks.support.tables import header, row
from benchmarks.support.workloads import writer
from ibex_formatter.client import BlockingFormatterClient, View
from ibex_formatter.reading.shape import history_key

_SEED, _ROUNDS = 1, 40
_TURNS, _MEMORIES, _MEMORIES_A_TURN = 56, 30, 5


def openai(question: str, call_id: str, query: str, output: str, answer: str) -> list[dict]:
    function = {"name": "look", "arguments": json.dumps({"query": query})}
    return [
        {"role": "user", "content": question},
        {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]},
        {"role": "tool", "tool_call_id": call_id, "content": output},
        {"role": "assistant", "content": answer},
    ]


def anthropic(question: str, call_id: str, query: str, output: str, answer: str) -> list[dict]:
    call = {"type": "tool_use", "id": call_id, "name": "look", "input": {"query": query}}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
    return [
        {"role": "user", "content": question},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": [{"type": "text", "text": answer}]},
    ]


def generated(exchange: Callable[..., list[dict]], turns: int) -> list[dict]:
    text, history = writer(random.Random(_SEED)), []
    for turn in range(turns):
        rows = [{"id": n, "note": text(20)} for n in range(8)]
        output = json.dumps(rows) if turn % 2 else "\n".join(text(24) for _ in rows)
        history += exchange(text(35), f"call_{turn}", text(5), output, text(95))
    return history


def joined(requests: Path, length: int) -> list[dict]:
    documents = map(json.loads, requests.read_bytes().splitlines())
    items = [item for document in documents for item in document[history_key(document)]]
    return list(islice(cycle(items), length))


def last_view(formatter: BlockingFormatterClient, history: list[dict]) -> Callable[[], View]:
    """With the state that a view of each user turn has left."""
    rng = random.Random(_SEED)
    store = [{"id": f"memory-{n}", "memory": writer(rng)(20)} for n in range(_MEMORIES)]
    found, state = [], None
    for end, item in enumerate(history, 1):
        if item["role"] == "user" and isinstance(item["content"], str):
            found = rng.sample(store, _MEMORIES_A_TURN)
            state = formatter.view(history[:end], memories=found, state=state).state
    return partial(formatter.view, history, memories=found, state=state)


def round_trip(history: list[dict]) -> object:
    return json.loads(json.dumps(history))


def milliseconds(call: Callable[[], object]) -> float:
    call()  # or whichever follows the largest history would alone find the processor's caches cold
    began = time.process_time()
    call()
    return (time.process_time() - began) * 1000


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark view", description=__doc__)
    parser.add_argument("--requests", type=Path, help="JSON Lines, whose histories are joined")
    options = parser.parse_args()
    sources = {"OpenAI": partial(generated, openai), "Anthropic": partial(generated, anthropic)}
    if options.requests:
        sources[options.requests.name] = lambda turns: joined(options.requests, 4 * turns)
    formatter = BlockingFormatterClient.local()
    header("History", "Messages", "Size", "State", "A view", "Times a round trip")
    for name, source in sources.items():
        histories = [source(_TURNS), source(10 * _TURNS)]
        calls = [(last_view(formatter, h), partial(round_trip, h)) for h in histories]
        # All take turns, so that the machine's drift cancels.
        rounds = [[tuple(map(milliseconds, pair)) for pair in calls] for _ in range(_ROUNDS)]
        for history, (view, _), times in zip(
            histories, calls, zip(*rounds, strict=True), strict=True
        ):
            row(
                name,
                f"{len(history):,}",
                f"{len(json.dumps(history)) / 1000:,.0f} kB",
                f"{len(view().state) / 1000:.1f} kB",
                f"{statistics.median(ours for ours, _ in times):.1f} ms",
                f"{statistics.median(ours / theirs for ours, theirs in times):.1f}",
            )
