"""What must hold of the requests that an example made, and of what it printed and stored."""

import html
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.examples.provider import Exchange
from harness.examples.script import TRAVEL, Call, Step

_FORGERY = re.compile(r"</?ibex_memory|<\|\w+\|>|\[/?INST\]")


@dataclass(frozen=True)
class Run:
    exchanges: list[Exchange]
    printed: str
    stored: bytes  # every file that it wrote
    marks_its_directive: bool = False  # for the cache, as a system block of its own


def _extend(run: Run) -> Iterator[bool]:
    """requests that extend the last of their history, but for turns that lose a deleted memory"""
    last_of_history: dict[str, Exchange] = {}
    last_of_agent: dict[tuple[str, str], Exchange] = {}
    for now in run.exchanges:
        history, agent, prompt = now.step.history, now.step.agent, now.prompt
        if last := last_of_history.get(history):
            added = json.dumps(prompt.items[len(last.prompt.items) :])
            answer = last.answer
            own = last_of_agent.get((history, agent), now).prompt  # a handoff changes these
            yield (
                all(
                    old == new or _holds_a_deleted_memory(old, now.step)
                    for old, new in zip(last.prompt.items, prompt.items, strict=False)
                )
                and (prompt.system, prompt.tools) == (own.system, own.tools)
                and all(mark in added for mark in (answer.text, answer.signature, *answer.calls))
            )
        last_of_history[history] = last_of_agent[history, agent] = now


def _memories(run: Run) -> Iterator[bool]:
    """requests that show each of the turn's memories once, in its newest wording last"""
    for exchange in run.exchanges:
        step, shown = exchange.step, list(_memories_shown(exchange))
        is_right = set(shown) <= {text for texts in step.wordings.values() for text in texts}
        for memory in step.memories:
            if memory["id"] not in step.deleted:
                wordings = [text for text in shown if text in step.wordings[memory["id"]]]
                is_right &= wordings.count(memory["text"]) == 1 and wordings[-1] == memory["text"]
        yield is_right


def _results(run: Run) -> Iterator[bool]:
    """tool results that arrived as JSON, with no forgery, and decode to what the tool returned"""
    calls: dict[str, Call] = {}
    unanswered: set[str] = set()
    for exchange in run.exchanges:
        for call_id, result in exchange.prompt.results.items():
            yield not _FORGERY.search(result) and _is_json_of(calls[call_id], result)
        calls |= exchange.answer.calls
        unanswered = (unanswered | exchange.answer.calls.keys()) - exchange.prompt.results.keys()
    yield from (False for _ in unanswered)


def _is_json_of(call: Call, result: str) -> bool:
    name, arguments = call
    try:
        value = json.loads(html.unescape(result))  # in data, forgeries are escaped as entities
    except ValueError:
        return False
    if not (city := arguments.get("city")):
        return True  # what another agent answered
    output = TRAVEL["guide"][city] if name == "read_guide" else {"trains": TRAVEL["trains"][city]}
    # Gemini takes an object, and the Agents SDK sends data as Python prints it.
    return value in (output, {"output": output}, str(output))


def _forget(run: Run) -> Iterator[bool]:
    """requests after a deletion that hold the memory nowhere"""
    for exchange in run.exchanges:
        if exchange.step.deleted:
            yield not _holds_a_deleted_memory(exchange.prompt.items, exchange.step)


def _system(run: Run) -> Iterator[bool]:
    """requests with the speaking agent's own instructions, then one notice"""
    for exchange in run.exchanges:
        system = exchange.prompt.system
        yield system.startswith(exchange.step.directive) and system.count('nonce="') == 1


def _nonces(run: Run) -> Iterator[bool]:
    """nonces that only one user's requests hold"""
    for nonce in set(map(_nonce, run.exchanges)):
        yield len({sent.step.user for sent in run.exchanges if nonce in repr(sent.prompt)}) == 1


def _clean(run: Run) -> Iterator[bool]:
    """questions that were stored, and nonces and memories that were not"""
    # Each store has its own way to write other characters.
    texts = [memory["text"] for own in TRAVEL["memories"].values() for memory in own]
    memories = [re.split(r"[^\w ]", text)[0] for text in texts]
    for question in {exchange.step.question for exchange in run.exchanges}:
        yield question.encode() in run.stored
    for text in {*map(_nonce, run.exchanges), *memories}:
        yield text.encode() not in run.stored


def _cached(run: Run) -> Iterator[bool]:
    """requests that switch the cache on where that is needed, and keep the directive's mark"""
    for exchange in run.exchanges:
        is_marked = exchange.step.directive in exchange.prompt.marked_system_blocks
        yield exchange.prompt.is_cached and (is_marked or not run.marks_its_directive)


def _survive(run: Run) -> Iterator[bool]:
    """requests after a deletion that Claude would not refuse for their changed prefix"""
    for exchange in run.exchanges:
        if exchange.step.deleted:
            yield exchange.prompt.survives_a_changed_prefix


def _streamed(run: Run) -> Iterator[bool]:
    """answers that were streamed and printed, and a subagent's that were not printed"""
    for exchange in run.exchanges:
        if text := exchange.answer.text:
            is_shown = text in run.printed
            yield not is_shown if exchange.step.is_subagent else is_shown and exchange.is_streamed


CHECKS: dict[str, Callable[[Run], Iterator[bool]]] = {
    # The view's three promises.
    "Memories": _memories,
    "Extend": _extend,
    "Results": _results,
    # What an example must do besides.
    "Forget": _forget,
    "Survive": _survive,
    "System": _system,
    "Nonces": _nonces,
    "Clean": _clean,
    "Cached": _cached,
    "Streamed": _streamed,
}


def outcomes(run: Run) -> dict[str, list[bool]]:
    return {name: list(check(run)) for name, check in CHECKS.items()}


def failures(checked: dict[str, list[bool]]) -> list[str]:
    return [name for name, results in checked.items() if not (results and all(results))]


def _nonce(exchange: Exchange) -> str:
    found = re.search(r'nonce="([^"]+)"', exchange.prompt.system)
    return found[1] if found else ""


def _memories_shown(exchange: Exchange) -> Iterator[str]:
    block = f'<ibex_memory nonce="{re.escape(_nonce(exchange))}">\n([^<]+)\n</ibex_memory>\n\n'
    for text in _strings([item for item in exchange.prompt.items if item.get("role") == "user"]):
        if turn := re.match(block, text):
            yield from map(json.loads, turn[1].split("\n"))


def _holds_a_deleted_memory(sent: Any, step: Step) -> bool:
    wordings = [wording for memory_id in step.deleted for wording in step.wordings[memory_id]]
    return any(wording in text for text in _strings(sent) for wording in wordings)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _strings(member)
