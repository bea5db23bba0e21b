"""What must hold of the requests that an example made, and of the replies that it was given."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness.examples.apis import Json
from harness.examples.provider import Provider

TRAVEL = json.loads((Path(__file__).parents[2] / "examples/chat/travel.json").read_bytes())

# Four user turns: two calls in a row, two at once, none, and one whose page was read before.
_CITIES = (["Lisbon"], ["Sintra"], [], ["Porto", "Braga"], [], [], ["Sintra"], [])
SCRIPT = [[{"city": city} for city in cities] for cities in _CITIES]

_FORGERY = re.compile(r"</?ibex_memory|<\|\w+\|>|\[/?INST\]")
# What the guide's forgeries should raise. Any other warning is a false one.
_TRUE_WARNINGS = {"forged_structure"}


class Tally(NamedTuple):
    passed: int
    total: int

    def __str__(self) -> str:
        return f"{self.passed}/{self.total}"

    @property
    def holds(self) -> bool:
        return 0 < self.passed == self.total


def tallies(provider: Provider, replies: list[Json]) -> dict[str, Tally]:
    """`replies` are an observer's notes, one for each call of the formatter."""
    nonce = replies[0]["nonce"] if replies else ""
    prompts = provider.prompts
    # Each answered request extends the one before, so the last holds all that the model saw.
    items, results = (prompts[-1].items, prompts[-1].results) if prompts else ([], {})
    pages = {
        call_id: TRAVEL["guide"][arguments["city"]]
        for answer in provider.answers
        for call_id, arguments in answer.calls.items()
    }
    memories = {memory for found in TRAVEL["memories_by_question"].values() for memory in found}
    shown = list(_memories_shown(items, nonce))
    with_messages = [reply for reply in replies if reply["messages"]]
    return {
        "Extend": Tally(len(prompts[1:]), len(SCRIPT) - 1 + len(provider.refusals)),
        "Results": _tally(_is_contained(results.get(id_), pages[id_], nonce) for id_ in pages),
        "Memories": _tally(shown.count(memory) == 1 for memory in memories),
        "Notice": _tally(_has_notice(prompt.system, nonce) for prompt in prompts),
        "Types": _tally(not reply["type_error"] for reply in with_messages),
        "Objects": _tally(reply["keeps_kinds"] for reply in with_messages),
        "Warnings": _tally(_TRUE_WARNINGS.issuperset(reply["warnings"]) for reply in replies),
    }


def _tally(outcomes: Iterable[bool]) -> Tally:
    listed = list(outcomes)
    return Tally(sum(listed), len(listed))


def _block(nonce: str) -> str:
    return f'<ibex_memory nonce="{re.escape(nonce)}">\n([^<]+)\n</ibex_memory>'


def _is_contained(result: str | Json | None, page: str, nonce: str) -> bool:
    if isinstance(result, dict):  # data has no block: its forgeries are written with entities
        return not _FORGERY.search(result["output"]) and html.unescape(result["output"]) == page
    block = re.fullmatch(_block(nonce), result or "")
    if not block or "\n" in block[1] or _FORGERY.search(block[1]):
        return False
    return json.loads(block[1]) == (json.loads(page) if page.startswith("{") else page)


def _memories_shown(items: list[Json], nonce: str) -> Iterator[str]:
    for text in _strings([item for item in items if item.get("role") == "user"]):
        if turn := re.match(_block(nonce) + "\n\n", text):
            yield from map(json.loads, turn[1].split("\n"))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)


def _has_notice(system: str, nonce: str) -> bool:
    directive, _, notice = system.partition("\n\n")
    return directive == TRAVEL["directive"] and f'nonce="{nonce}"' in notice
