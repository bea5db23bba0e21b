"""The view: what a model is sent on one call. The caller stores none of it but the state."""

from bisect import bisect
from collections import defaultdict

from ..formatting.assembly import Assembly, Rules
from ..formatting.compact import BEFORE_THE_TURN
from ..formatting.forgery import escape_tags
from ..formatting.text import remove_hidden
from ..formatting.types import AttributedMemory, FormatRequest, FormatWarning, Message
from ..reading.request import RequestReader
from .conversation import Conversation
from .recognition import hash_of, hash_of_neighbour, recognised
from .state import Memory, SeenTurn, State
from .user_turns import UserTurn


def view_of(
    request: FormatRequest, rules: Rules, reader: RequestReader, room: int
) -> tuple[Assembly, bytes]:
    state = State.read(reader.fields.state) if reader.fields.state else State()
    request.nonce = request.nonce or state.nonce
    conversation = Conversation(request, rules, reader, room)
    for turn in conversation.user_turns:
        _clean(turn, conversation)
    prompts = [turn for turn in conversation.user_turns if turn.is_prompt()]
    given = _as_kept(request, conversation)
    unwanted = {*reader.fields.forget, *map(remove_hidden, reader.fields.forget)}
    records = _records(prompts, given, state, conversation)
    state.note(conversation.nonce, records, unwanted)

    shown, lines, compactions = _Shown(), list[str](), 0
    for turn, record in zip(prompts, records, strict=True):
        if compactions < (compactions := bisect(reader.at.compactions, turn.contents[0][1])):
            shown = _Shown()  # the provider has dropped all that came before
        new = shown.add(record.memories)
        if lines := conversation.markup.memories([m.to_write() for m in new]) if new else []:
            _show(conversation.markup.block_of(lines), turn)
    if any(memory.meaning() not in shown.meanings for memory in given):
        conversation.warnings.append(FormatWarning("part_omitted", "memories"))
    if conversation.had_blocks:
        conversation.warnings.append(FormatWarning("already_viewed", reader.history_key))
    return conversation.reply(lines, notice=conversation.notice, state=state.written())


def _clean(turn: UserTurn, conversation: Conversation) -> None:
    """Take our blocks out of a view that was fed back, and escape any other tag."""
    as_typed, screen = conversation.markup.as_typed, conversation.screen
    had_blocks = False
    for holder, key in list(turn.texts()):
        if "<" in holder[key] or screen.harden:
            text = as_typed(holder[key])
            had_blocks |= text != holder[key]
            escape = screen.escape_tags_and_tokens if screen.harden else escape_tags
            holder[key] = escape(text)
    if had_blocks:
        conversation.had_blocks = True
        turn.words = list(filter(None, map(as_typed, turn.words)))
        turn.remove_empty_parts()


def _as_kept(request: FormatRequest, conversation: Conversation) -> list[Memory]:
    # A memory with no id has been numbered by its place, which means nothing in a later call.
    own_ids = {memory.memory_id for memory in (request.packed.memories if request.packed else ())}
    return [
        Memory(
            memory.memory_id if memory.memory_id in own_ids else None,
            memory.category,
            memory.content,
            tuple(memory.attributes.items()) if type(memory) is AttributedMemory else (),
        )
        for memory in conversation.memories
    ]


def _records(
    prompts: list[UserTurn], given: list[Memory], state: State, conversation: Conversation
) -> list[SeenTurn]:
    """One for each prompt, with the memories that it has or now takes."""
    if not prompts:
        return []
    turns, last = conversation.turns, prompts[-1].number
    records = []
    for prompt in prompts:
        after = (
            hash_of_neighbour(turns[prompt.number + 1]) if prompt.number + 1 < len(turns) else ""
        )
        records.append(SeenTurn(hash_of([*prompt.words, *sorted(prompt.media())]), "", after, []))
    latest = records[-1]
    latest.before = hash_of_neighbour(turns[last - 1] if last else Message("", ""))

    known = recognised(records, state, may_be_new=bool(given))
    last_seen = state.turns[-1].memories if state.turns else []
    for record, old in known.items():
        record.memories, record.before = old.memories, record.before or old.before
    state.remove(known.values())
    if last > conversation.last_answer:
        latest.memories = latest.memories or given
    elif latest not in known:  # a summary may have replaced it in the middle of a tool loop
        latest.memories = given or last_seen
    return records


class _Shown:
    """The memories that the turns so far show."""

    def __init__(self) -> None:
        self.meanings: set[object] = set()
        self._by_id: dict[str | None, set[object]] = {}
        self._up_to_date: set[Memory] = set()  # a retriever finds the same ones again and again

    def add(self, memories: list[Memory]) -> list[Memory]:
        """Return those that are new."""
        if self._up_to_date.issuperset(memories):
            return []
        by_meaning: dict[object, Memory] = {}
        by_id = defaultdict(set)  # the chunks of one document may share an id
        for memory in memories:
            by_meaning.setdefault(meaning := memory.meaning(), memory)
            by_id[memory.own_id].add(meaning)
        for own_id in by_id.keys() - {None}:
            if outdated := self._by_id.get(own_id, set()) - by_meaning.keys():
                self.meanings -= outdated
                self._up_to_date.clear()
        new = [memory for meaning, memory in by_meaning.items() if meaning not in self.meanings]
        self._by_id |= by_id
        self.meanings.update(by_meaning)
        self._up_to_date.update(memories)
        return new


def _show(block: str, turn: UserTurn) -> None:
    if slot := next(turn.own_words(), None):
        holder, key = slot
        holder[key] = block + BEFORE_THE_TURN + holder[key]
    else:
        turn.add_part(block)
