"""Know a user's turn again in a history that may have been trimmed, edited or summarised."""

import hashlib
from collections import defaultdict
from operator import attrgetter

from ..formatting.types import Message, ToolCall
from ..reading.history.results import listed
from ..wire.media import without_media
from .state import SeenTurn, State
from .user_turns import UserTurn

_ENOUGH_TO_TELL_APART = 200  # characters


def records_of(prompts: list[UserTurn], turns: list[Message]) -> list[SeenTurn]:
    """With no memories yet. States hold these hashes, so how they are made is fixed."""
    records = []
    for prompt in prompts:
        said = [*prompt.words, *sorted(prompt.media())] if prompt.has_media else prompt.words
        after = _start_of(turns[prompt.number + 1]) if prompt.number + 1 < len(turns) else ""
        records.append(SeenTurn(_hash_of(said), "", after, []))
    if latest := prompts[-1].number:
        records[-1].before = _start_of(turns[latest - 1])
    return records


def _start_of(neighbour: Message) -> str:
    strings = [neighbour.role]
    for part in listed(neighbour.content):
        if isinstance(part, str):
            strings.append(part[:_ENOUGH_TO_TELL_APART])
        elif isinstance(part, ToolCall):
            strings += (part.name, part.arguments[:_ENOUGH_TO_TELL_APART])
    return _hash_of(strings)


def _hash_of(strings: list[str]) -> str:
    """Each follows a quote, as in JSON, so that media gets the stand-in that a client gives it."""
    joined = ('"' + '"'.join(strings)).encode(errors="surrogatepass")
    return hashlib.sha256(without_media(joined, {})).hexdigest()[:16]


def recognised(turns: list[SeenTurn], state: State, has_memories: bool) -> dict[SeenTurn, SeenTurn]:
    """The state's record of each turn that it knows. `has_memories` is said of the last."""
    # Even turns that are all alike keep their records while the history only grows.
    last_history = state.turns[-state.present :] if state.present > 0 else []
    known = dict(zip(turns, last_history, strict=False))
    if len(known) < len(last_history) or not all(map(_continues, turns, last_history)):
        known = {}

    def match(candidates: list[SeenTurn], records: list[SeenTurn], *alike: str) -> None:
        if unknown := [turn for turn in candidates if turn not in known]:
            key, taken, free = attrgetter("said", *alike), set(known.values()), defaultdict(list)
            for record in records:
                if record not in taken:
                    free[key(record)].append(record)
            for turn in reversed(unknown):
                if fitting := free[key(turn)]:
                    known[turn] = fitting.pop()  # the newest

    followed, last = [t for t in turns if t.after], [t for t in turns if not t.after]
    unanswered = [record for record in state.turns if not record.after]
    match(followed, state.turns, "after")
    match(followed, unanswered)
    match(followed, state.turns)
    match(last, state.turns, "before")
    # A user may say "yes" again. After other words, and with memories of its own, it is a new turn.
    if not (has_memories and turns[-1].before):
        match(last, unanswered if has_memories else state.turns)
    return known


def _continues(turn: SeenTurn, record: SeenTurn) -> bool:
    has_moved = bool(turn.before) and turn.before != record.before
    return turn.said == record.said and record.after in ("", turn.after) and not has_moved
