"""Seeded requests of known sizes, and the replies that they must get."""

import json
import random
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import orjson

from ibex_formatter import CATEGORY_ORDER, config
from ibex_formatter.handler import Handler

_ASCII = """
the of and to in is that for it with as was on be at by this have from or one had not but all
customer refund booking flight baggage policy queue depth outage Tuesday prefers window seat
invoice shipped delayed confirm please thanks, account 42 1,250 $18.50 don't okay. done. why?
"""
_OTHER_SCRIPTS = "café naïve it’s Привет заказ 날씨 예약 東京 航班 مرحبا नमस्ते 🙂 👩‍💻"
_RARE = ["R&D", "x<y", "->", '"quoted"', "note:", "\n"]
_SEED, _DISTINCT_REQUESTS = 1, 20
_SECONDS_ALONE = 0.1


@dataclass(frozen=True)
class Size:
    turns: int
    memories: int
    tools: int
    words: int  # in a turn or a memory


SIZES = {
    "small": Size(2, 2, 0, 18),
    "typical": Size(10, 20, 4, 43),
    "large": Size(40, 80, 16, 43),
    "10x-large": Size(400, 800, 160, 43),
}
WORKLOADS = [f"{size}/{script}" for size in SIZES for script in ("ascii", "mixed")]
WORKLOADS.append("typical/tool-use")  # ASCII, with the turns in Anthropic's shape


class Workload:
    def __init__(self, bodies: Sequence[bytes]) -> None:
        self._bodies = bodies
        self._handle = Handler.from_settings(config.load(config.FormatSettings)).handle
        self._expected = [_without_nonce(self._handle(body).body) for body in bodies]
        self.mean_size = sum(map(len, bodies)) // len(bodies)

    def body(self, number: int) -> bytes:
        return self._bodies[number % len(self._bodies)]

    def check(self, number: int, reply: bytes) -> None:
        if _without_nonce(reply) != self._expected[number % len(self._bodies)]:
            raise SystemExit(f"the reply to request {number} is wrong")

    def microseconds_alone(self) -> float:
        """CPU a request to decode, format and encode, with no broker."""
        began, handled = time.process_time(), 0
        while (seconds := time.process_time() - began) < _SECONDS_ALONE:
            for body in self._bodies:
                self._handle(body)
            handled += len(self._bodies)
        return seconds / handled * 1e6


def _without_nonce(reply: bytes) -> bytes:
    # An error reply has none.
    return reply.replace(orjson.loads(reply).get("nonce", "").encode(), b"")


def writer(rng: random.Random, script: str = "ascii") -> Callable[[int], str]:
    """From a number of words to a text."""
    vocabulary = (
        _ASCII.split() * 8 + _RARE + (_OTHER_SCRIPTS.split() * 4 if script == "mixed" else [])
    )
    return lambda words: " ".join(rng.choices(vocabulary, k=words))


def generate(workload: str) -> list[bytes]:
    size_name, script = workload.split("/")
    size, rng = SIZES[size_name], random.Random(_SEED)
    text = writer(rng, script)

    def tool(number: int) -> dict[str, object]:
        properties = {
            name: {"type": "string", "description": text(8)} for name in ("id", "q", "at")
        }
        parameters = {"type": "object", "properties": properties, "required": ["id"]}
        return {"name": f"tool_{number}", "description": text(20), "parameters": parameters}

    def turn(number: int) -> dict[str, object]:
        role, words, call_id = (
            ("user", "assistant")[number % 2],
            text(size.words),
            f"t{number // 2}",
        )
        if script != "tool-use":
            return {"role": role, "content": words}
        if role == "assistant":
            call = {"type": "tool_use", "id": call_id, "name": "tool_0", "input": {"q": text(4)}}
            return {"role": role, "content": [{"type": "text", "text": words}, call]}
        result = {"type": "tool_result", "tool_use_id": f"t{number // 2 - 1}", "content": words}
        return {"role": role, "content": [result] if number else words}

    def request() -> dict[str, object]:
        return {
            "directive": text(size.words * (3 if size.tools else 0) or 8),
            "recent_messages": [turn(number) for number in range(size.turns)],
            "memories": [
                {
                    "memory_id": str(uuid.UUID(int=rng.getrandbits(128))),
                    "category": rng.choice(CATEGORY_ORDER),
                    "content": text(size.words),
                }
                for _ in range(size.memories)
            ],
            "tool_schemas": [tool(number) for number in range(size.tools)],
        }

    return [json.dumps(request(), ensure_ascii=False).encode() for _ in range(_DISTINCT_REQUESTS)]
