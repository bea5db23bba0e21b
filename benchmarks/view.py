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

from benchmarks.support.exchanges import FORMATS, Exchange
from benchmarks.support.tables import header, row
from benchmarks.support.workloads import writer
from ibex_formatter.client import BlockingFormatterClient, View
from ibex_formatter.reading.shape import history_key

_SEED, _ROUNDS = 1, 40
_MESSAGES, _MEMORIES, _MEMORIES_A_TURN = 224, 30, 5

Turns = list[list[dict]]  # each starts with the user's message


def generated(as_messages: Callable[[Exchange], list[dict]], length: int) -> Turns:
    text = writer(random.Random(_SEED))
    turns: Turns = []
    while sum(map(len, turns)) < length:
        rows = [{"id": n, "note": text(20)} for n in range(8)]
        output = rows if len(turns) % 2 else "\n".join(text(24) for _ in rows)
        exchange = Exchange(text(35), f"call_{len(turns)}", {"query": text(5)}, output, text(95))
        turns.append(as_messages(exchange))
    return turns


def joined(requests: Path, length: int) -> Turns:
    documents = map(json.loads, requests.read_bytes().splitlines())
    items = [item for document in documents for item in document[history_key(document)]]
    turns: Turns = []
    for item in islice(cycle(items), length):
        if not turns or (item["role"] == "user" and isinstance(item["content"], str)):
            turns.append([])
        turns[-1].append(item)
    return turns


def last_view(formatter: BlockingFormatterClient, turns: Turns) -> Callable[[], View]:
    """With the state that a view of each user turn has left."""
    rng = random.Random(_SEED)
    store = [{"id": f"memory-{n}", "memory": writer(rng)(20)} for n in range(_MEMORIES)]
    history, found, state = [], [], None
    for turn in turns:
        found = rng.sample(store, _MEMORIES_A_TURN)
        state = formatter.view([*history, turn[0]], memories=found, state=state).state
        history += turn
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
    parser.add_argument("--messages", type=int, default=_MESSAGES, help="In each history")
    options = parser.parse_args()
    sources = {name: partial(generated, as_messages) for name, as_messages in FORMATS.items()}
    if options.requests:
        sources[options.requests.name] = partial(joined, options.requests)
    formatter = BlockingFormatterClient.local()
    header("History", "Size", "State", "A view", "Times a round trip")
    for name, source in sources.items():
        view = last_view(formatter, source(options.messages))
        history = view.args[0]
        # They take turns, so that the machine's drift cancels.
        calls = (view, partial(round_trip, history))
        times = [tuple(map(milliseconds, calls)) for _ in range(_ROUNDS)]
        row(
            name,
            f"{len(json.dumps(history)) / 1000:,.0f} kB",
            f"{len(view().state) / 1000:.1f} kB",
            f"{statistics.median(ours for ours, _ in times):.1f} ms",
            f"{statistics.median(ours / theirs for ours, theirs in times):.1f}",
        )
