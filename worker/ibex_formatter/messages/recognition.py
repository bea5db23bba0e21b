"""Know a user's turn again in a history that may have been trimmed, edited or summarised."""

from collections import defaultdict
from operator import attrgetter

from .hashes import content_hash, neighbour_hashes
from .history import History
from .state import State, TurnRecord

_CONTENT, _PREVIOUS, _NEXT = "content_hash", "previous_hash", "next_hash"
_Records = list[TurnRecord]


def recall_turns(history: History, state: State) -> tuple[_Records, bool]:
    """Return a record for each user turn, and whether the latest turn was found in the state."""
    content_hashes = list(map(content_hash, history.user_turns))

    def blank_record(index: int) -> TurnRecord:
        neighbours = neighbour_hashes(history.user_turns[index], history.turns)
        return TurnRecord(content_hashes[index], *neighbours)

    # Even turns that are all alike keep their records while the history only grows.
    count = len(state.present)
    starts_alike = content_hashes[:count] == [record.content_hash for record in state.present]
    only_grew = count and starts_alike and _continues(blank_record(count - 1), state.present[-1])
    unchanged = state.present[:-1] if only_grew else []
    turns = [blank_record(index) for index in range(len(unchanged), len(content_hashes))]

    # `just_asked` holds the last call's latest turn, if that is still to be found.
    if only_grew:
        matching = _Matching({turns[0]: state.present[-1]})
        candidates, just_asked = state.absent, []
    else:
        matching = _Matching({})
        candidates, just_asked = state.absent + state.present, state.present[-1:]
    if candidates and len(matching.known) < len(turns):
        matching.match_by_content(turns, candidates)
        matching.match_latest(turns[-1], candidates, just_asked)
        answered = turns if history.latest_is_answered() else turns[:-1]
        matching.match_by_neighbours(answered, candidates, just_asked)

    for turn, record in matching.known.items():
        record.content_hash, record.previous_hash, record.next_hash = turn.hashes()
    records = unchanged + [matching.known.get(turn, turn) for turn in turns]
    return records, turns[-1] in matching.known


def _continues(turn: TurnRecord, record: TurnRecord) -> bool:
    """Whether their neighbours agree, where both have one."""
    pairs = zip(turn.hashes(), record.hashes(), strict=True)
    return all(one == other or not (one and other) for one, other in pairs)


class _Matching:
    """Adds to `known` in passes, from the surest likeness to the least sure."""

    def __init__(self, known: dict[TurnRecord, TurnRecord]) -> None:
        self.known = known

    def match_by_content(self, turns: _Records, records: _Records) -> None:
        followed = [turn for turn in turns if turn.next_hash]
        unanswered = [record for record in records if not record.next_hash]
        self._match(followed, records, _CONTENT, _PREVIOUS, _NEXT)
        self._match(followed, records, _CONTENT, _NEXT)
        self._match(followed, unanswered, _CONTENT)
        self._match(followed, records, _CONTENT, _PREVIOUS)
        self._match(followed, records, _CONTENT)

    def match_latest(self, latest: TurnRecord, records: _Records, just_asked: _Records) -> None:
        """A user may say "yes" again. After other words, that is a new turn."""
        self._match([latest], records, _CONTENT, _PREVIOUS)
        self._match([latest], just_asked if latest.previous_hash else records, _CONTENT)

    def match_by_neighbours(self, turns: _Records, records: _Records, just_asked: _Records) -> None:
        """For a turn that gained or lost a note or a picture."""
        self._match([turn for turn in turns if turn.next_hash], records, _PREVIOUS, _NEXT)
        # With no neighbour at all, a record could be of any conversation's first turn.
        unanswered = [
            r for r in records if not r.next_hash and (r.previous_hash or r in just_asked)
        ]
        self._match(turns, unanswered, _PREVIOUS)

    def _match(self, turns: _Records, records: _Records, *hashes: str) -> None:
        unknown = [turn for turn in turns if turn not in self.known]
        if not unknown:
            return
        key = attrgetter(*hashes)
        taken = set(self.known.values())
        free = defaultdict(list)
        for record in records:
            if record not in taken:
                free[key(record)].append(record)
        for turn in reversed(unknown):
            if fitting := free[key(turn)]:
                self.known[turn] = fitting.pop()  # the newest
