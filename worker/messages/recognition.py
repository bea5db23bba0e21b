"""Know a user's turn again in a history that may have been trimmed, edited or summarised."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from ..formatting.types import Message, ToolCall
from ..reading.history.results import listed
from ..wire.media import without_media
from .state import SeenTurn, State


def hash_of(strings: Iterable[str]) -> str:
    """The same whether or not the client has kept media back. States hold it, so it is fixed."""
    joined = '"'.join(["", *strings]).encode(errors="surrogatepass")
    return hashlib.sha256(without_media(joined, {})).hexdigest()[:16]


def hash_of_neighbour(turn: Message) -> str:
    """Of how it starts, which is enough to tell it from others."""
    strings = [turn.role]
    for part in listed(turn.content):
        if isinstance(part, str):
            strings.append(part)
        elif isinstance(part, ToolCall):
            strings += (part.name, part.arguments)
    return hash_of([text[:200] for text in strings])


def recognised(turns: list[SeenTurn], state: State, may_be_new: bool) -> dict[SeenTurn, SeenTurn]:
    """The state's record of each turn that it knows. `may_be_new` is said of the last turn."""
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
    match(last, unanswered)
    match(followed, state.turns)
    # A user may say "yes" again. That is a new turn, unless it answers what the old one answered.
    match(last, state.turns, "before")
    match([] if may_be_new else last, state.turns)
    return known


def _continues(turn: SeenTurn, record: SeenTurn) -> bool:
    return turn.said == record.said and record.after in ("", turn.after)
