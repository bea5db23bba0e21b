"""Which memories each user turn shows.

An earlier turn keeps its block. The latest shows whatever the view would otherwise lack. That is
judged by the blocks that the view really has, so it holds whether or not any turn was recognised.
"""

from .history import History
from .memory import Memory, joined, replaced
from .recognition import recall_turns
from .shown import Shown
from .state import State, TurnRecord, without
from .user_turns import UserTurn


def place_memories(history: History, state: State, forget: set[str], are_passed: bool) -> bool:
    """Make the history's turns the state's present ones. Return whether any memory has to wait."""
    latest_is_known = _note_turns(history, state, forget)
    latest = state.present[-1]
    current = latest.had if latest_is_known and not are_passed else state.last_passed
    current = replaced(current, state.newest)
    is_in_tool_loop = latest_is_known and history.latest_is_answered()
    if not is_in_tool_loop:
        latest.had, latest.shows = [], []

    compactions = history.compactions()
    missing = _missing(current, state, compactions)
    latest.had = joined(latest.had, current)
    is_summarised = len(state.present) in compactions  # so the model no longer sees its block
    must_wait = is_in_tool_loop and missing and (is_summarised or history.latest_has_reasoning())
    if not must_wait:
        latest.shows = joined(latest.shows or [], missing)
    return bool(current if is_summarised else must_wait)


def _missing(current: list[Memory], state: State, compactions: set[int]) -> list[Memory]:
    """What the view lacks while the latest turn's block stays as it is."""
    *earlier, latest = state.present
    shown = _shown_by(earlier, compactions)
    block = _block_of(latest, shown)
    shown.add(block)
    had_by_previous = earlier[-1].had if earlier else []
    return shown.missing(_with_updates(current, shown, state), just_had=had_by_previous + block)


def _note_turns(history: History, state: State, forget: set[str]) -> bool:
    """Return whether the latest turn is known."""
    records, latest_is_known = recall_turns(history, state)
    state.note_history(records)
    for turn, record in zip(history.user_turns, records, strict=True):
        # Once a record says what its turn shows, it outranks the turn's own block, so that a
        # memory that was forgotten does not come back.
        if turn.own_memories and record.shows is None:
            _adopt_own_block(turn, record, state, forget)
    return latest_is_known or bool(history.user_turns[-1].own_memories)


def _adopt_own_block(turn: UserTurn, record: TurnRecord, state: State, forget: set[str]) -> None:
    """A block has no ids, so take them from memories with the same wording."""
    with_ids = {memory.wording(): memory.id for memory in record.had + state.last_passed}
    own = [memory._replace(id=with_ids.get(memory.wording())) for memory in turn.own_memories]
    record.shows = without(forget, list(dict.fromkeys(own + record.had)))
    record.had = record.shows.copy()


def _shown_by(records: list[TurnRecord], compactions: set[int]) -> Shown:
    shown = Shown()
    for count, record in enumerate(records, 1):
        shown.add(_block_of(record, shown))
        if count in compactions:
            shown = Shown()
    return shown


def _block_of(record: TurnRecord, before: Shown) -> list[Memory]:
    if record.shows is None:
        record.shows = before.missing(record.had, just_had=record.had)
    return record.shows


def _with_updates(current: list[Memory], shown: Shown, state: State) -> list[Memory]:
    """An update may have left the view with its turn, while the older wording is still there."""
    newest = [memory for own_id in shown.ids for memory in state.newest.get(own_id, ())]
    return list(dict.fromkeys([*current, *newest]))
