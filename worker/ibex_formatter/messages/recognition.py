"""Know a user's turn again in a history that may have been trimmed, edited or summarised.

States hold the hashes that are made here, so how they are made is fixed.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from ..formatting.types import ToolCall
from ..reading.history.found import Caption, FoundTurn
from ..wire.media import without_media
from .state import State, TurnRecord
from .user_turns import UserTurn

_ENOUGH_TO_TELL_APART = 200  # characters
_CONTENT, _PREVIOUS, _NEXT = "content_hash", "previous_hash", "next_hash"


def blank_records(user_turns: list[UserTurn], turns: Sequence[FoundTurn]) -> list[TurnRecord]:
    """With the hashes of each turn and of its neighbours, and no memories yet."""
    words = {turn.number: turn.words for turn in user_turns}

    def neighbour(number: int) -> str:
        if not 0 <= number < len(turns):
            return ""
        return _hash_of_start(turns[number], words.get(number))

    records = [
        TurnRecord(
            _hash_of(turn.fingerprint), neighbour(turn.number - 1), neighbour(turn.number + 1)
        )
        for turn in user_turns
    ]
    if user_turns[-1].number + 2 == len(turns):
        records[-1].next_hash = ""  # it may be a prefill, which the answer will replace
    return records


def _hash_of_start(turn: FoundTurn, words: list[str] | None) -> str:
    strings = [turn.role]
    if turn.author() != "tool":
        content = turn.content if words is None else words
        for part in [content] if content and isinstance(content, str) else content:
            if isinstance(part, ToolCall):
                strings += (part.name, part.arguments[:_ENOUGH_TO_TELL_APART])
            elif isinstance(part, str) and type(part) is not Caption:
                strings.append(part[:_ENOUGH_TO_TELL_APART])
    return _hash_of(strings)


def _hash_of(strings: list[str]) -> str:
    """Each follows a quote, as in JSON, so that media gets the stand-in that a client gives it."""
    joined = ('"' + '"'.join(strings)).encode(errors="surrogatepass")
    return hashlib.sha256(without_media(joined, {})).hexdigest()[:16]


def recognised(
    turns: list[TurnRecord], state: State, latest_is_answered: bool
) -> dict[TurnRecord, TurnRecord]:
    """The state's record of each of these turns that it knows."""
    # Even turns that are all alike keep their records while the history only grows.
    only_grew = len(turns) >= len(state.present) and all(map(_continues, turns, state.present))
    known = dict(zip(turns, state.present, strict=False)) if only_grew else {}
    records = state.absent if only_grew else state.absent + state.present
    if records and len(known) < len(turns):
        matching = _Matching(known)
        matching.match_by_content(turns, records, latest_is_answered)
        answered = turns if latest_is_answered else turns[:-1]
        matching.match_by_neighbours(answered, records, state.present)
    return known


def _continues(turn: TurnRecord, record: TurnRecord) -> bool:
    return (
        turn.content_hash == record.content_hash
        and _agree(turn.previous_hash, record.previous_hash)
        and _agree(turn.next_hash, record.next_hash)
    )


def _agree(one_hash: str, other: str) -> bool:
    return one_hash == other or not (one_hash and other)


class _Matching:
    """Adds to `known` in passes, from the surest likeness to the least sure."""

    def __init__(self, known: dict[TurnRecord, TurnRecord]) -> None:
        self._known = known

    def match_by_content(
        self, turns: list[TurnRecord], records: list[TurnRecord], latest_is_answered: bool
    ) -> None:
        followed = [turn for turn in turns if turn.next_hash]
        unanswered = [record for record in records if not record.next_hash]
        self._match(followed, records, _CONTENT, _PREVIOUS, _NEXT)
        self._match(followed, records, _CONTENT, _NEXT)
        self._match(followed, unanswered, _CONTENT)
        self._match(followed, records, _CONTENT, _PREVIOUS)
        self._match(followed, records, _CONTENT)

        # A user may say "yes" again. After other words, that is a new turn.
        latest = turns[-1]
        self._match([latest], records, _CONTENT, _PREVIOUS)
        if not latest.previous_hash:
            self._match([latest], records, _CONTENT)
        elif latest_is_answered:
            self._match([latest], unanswered, _CONTENT)

    def match_by_neighbours(
        self, turns: list[TurnRecord], records: list[TurnRecord], last_history: list[TurnRecord]
    ) -> None:
        """For a turn that gained or lost a note or a picture."""
        self._match([turn for turn in turns if turn.next_hash], records, _PREVIOUS, _NEXT)
        # With no neighbour at all, a record could be of any conversation's first turn.
        just_asked = last_history[-1:]
        unanswered = [
            r for r in records if not r.next_hash and (r.previous_hash or r in just_asked)
        ]
        self._match(turns, unanswered, _PREVIOUS)

    def _match(self, turns: list[TurnRecord], records: list[TurnRecord], *hashes: str) -> None:
        unknown = [turn for turn in turns if turn not in self._known]
        if not unknown:
            return
        key = attrgetter(*hashes)
        taken = set(self._known.values())
        free = defaultdict(list)
        for record in records:
            if record not in taken:
                free[key(record)].append(record)
        for turn in reversed(unknown):
            if fitting := free[key(turn)]:
                self._known[turn] = fitting.pop()  # the newest
