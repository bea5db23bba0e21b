"""What a local view costs, beside a round trip of the same history through `json`."""

import argparse
import json
import random
import statistics
import time
from collections.abc import Callable
from functools import partial

from benchmarks.support.tables import header, row
from benchmarks.support.workloads import writer
from worker.client import BlockingFormatterClient

_SEED, _ROUNDS = 1, 60
_TURNS, _MEMORIES, _MEMORIES_A_TURN = 50, 30, 5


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


def conversation(
    formatter: BlockingFormatterClient, exchange: Callable[..., list[dict]], turns: int
) -> dict:
    """The arguments of its last view, with the state that all the earlier ones left."""
    rng = random.Random(_SEED)
    text = writer(rng)
    store = [{"id": f"memory-{n}", "memory": text(20)} for n in range(_MEMORIES)]
    history: list[dict] = []
    state = None
    for turn in range(turns):
        rows = [{"id": n, "note": text(20)} for n in range(8)]
        output = json.dumps(rows) if turn % 2 else "\n".join(text(24) for _ in rows)
        question, *rest = exchange(text(35), f"call_{turn}", text(5), output, text(110))
        found = rng.sample(store, _MEMORIES_A_TURN)
        state = formatter.view([*history, question], memories=found, state=state).state
        history += [question, *rest]
    return {"messages": history[:-1], "memories": found, "state": state}


def round_trip(history: list[dict]) -> object:
    return json.loads(json.dumps(history))


def milliseconds(call: Callable[[], object]) -> float:
    began = time.process_time()
    call()
    return (time.process_time() - began) * 1000


def main() -> None:
    argparse.ArgumentParser("scripts/benchmark view", description=__doc__).parse_args()
    formatter = BlockingFormatterClient.local()
    header("Format", "Messages", "History", "State", "View", "Times a round trip")
    for exchange in (openai, anthropic):
        for turns in (_TURNS, 10 * _TURNS):
            arguments = conversation(formatter, exchange, turns)
            history = arguments["messages"]
            view = partial(formatter.view, **arguments)
            baseline = partial(round_trip, history)
            # The two take turns, so that the machine's drift cancels.
            rounds = [(milliseconds(view), milliseconds(baseline)) for _ in range(_ROUNDS)]
            row(
                exchange.__name__,
                f"{len(history):,}",
                f"{len(json.dumps(history)) / 1000:,.0f} kB",
                f"{len(arguments['state']) / 1000:.1f} kB",
                f"{statistics.median(ours for ours, _ in rounds):.1f} ms",
                f"{statistics.median(ours / theirs for ours, theirs in rounds):.1f}",
            )
