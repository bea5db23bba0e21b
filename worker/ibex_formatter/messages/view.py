"""The view: what a model is sent on one call. The caller stores none of it but the state."""

from dataclasses import replace

from ..formatting.assembly import Rules
from ..formatting.compact import BEFORE_THE_TURN, VIEW_NOTICE
from ..formatting.forgery import escape_tags
from ..formatting.text import remove_hidden
from ..formatting.types import AttributedMemory, FormatRequest, FormattedContext, FormatWarning
from ..reading.request import RequestReader
from .conversation import Conversation
from .recognition import recognised, records_of
from .shown import Shown
from .state import Memory, SeenTurn, State
from .user_turns import UserTurn


def view_of(
    request: FormatRequest, rules: Rules, reader: RequestReader, room: int
) -> tuple[FormattedContext, bytes]:
    state = State.read(reader.fields.state) if reader.fields.state else State()
    request.nonce = request.nonce or state.nonce
    rules = replace(rules, notice=rules.notice or VIEW_NOTICE, forgeries=rules.forgeries.in_a_view)
    conversation = Conversation(request, rules, reader, room)
    state.nonce = conversation.nonce
    _clean_user_turns(conversation)
    prompts = [turn for turn in conversation.user_turns if turn.is_prompt()]
    given = _as_kept(request, conversation)
    records = _remember(prompts, given, state, conversation) if prompts else []
    state.forget({*reader.fields.forget, *map(remove_hidden, reader.fields.forget)})

    markup, shown = conversation.markup, Shown(state.memories)
    all_lines = markup.memories(list(map(_to_write, state.memories)))
    lines: list[str] = []
    compactions = reader.at.compactions[::-1]  # at each, the provider drops all that came before
    for turn, record in zip(prompts, records, strict=True):
        while compactions and compactions[-1] < turn.place:
            compactions.pop()
            shown.start_afresh()
        if lines := [all_lines[memory] for memory in shown.new_among(record.memories)]:
            _show(conversation.results.fit(markup.block_of(lines)), turn)
    if compactions:
        shown.start_afresh()
        lines = []
    if not all(map(shown.includes, given)):
        conversation.warnings.append(FormatWarning("part_omitted", "memories"))
    if conversation.had_blocks:
        conversation.warnings.append(FormatWarning("already_viewed", reader.history_key))
    return conversation.reply(len(lines), notice=conversation.notice, state=state.written())


def _clean_user_turns(conversation: Conversation) -> None:
    """Take our blocks out of a view that was fed back, and escape any other tag."""
    as_typed, screen = conversation.markup.as_typed, conversation.screen
    escape = screen.escape_tags_and_tokens if screen.harden else escape_tags
    for turn in conversation.user_turns:
        for holder, key in turn.texts():
            if "<" in holder[key] or screen.harden:
                holder[key] = escape(as_typed(holder[key]))
        if "<" in "".join(turn.words):
            typed = list(map(as_typed, turn.words))
            if typed != turn.words:
                conversation.had_blocks = True
                turn.remove_empty_parts()
            # A turn is known by these, whether or not it was fed back.
            turn.words = [escape_tags(text) for text in typed if text]


def _as_kept(request: FormatRequest, conversation: Conversation) -> list[Memory]:
    # A memory with no id has been numbered by its place, which means nothing in a later call.
    own_ids = {memory.memory_id for memory in (request.packed.memories if request.packed else ())}
    return [
        (
            memory.memory_id if memory.memory_id in own_ids else None,
            memory.category,
            memory.content,
            tuple(memory.attributes.items()) if type(memory) is AttributedMemory else (),
        )
        for memory in conversation.memories
    ]


def _to_write(memory: Memory) -> AttributedMemory:
    own_id, category, text, attributes = memory
    return AttributedMemory(own_id, category, text, attributes=dict(attributes))


def _remember(
    prompts: list[UserTurn], given: list[Memory], state: State, conversation: Conversation
) -> list[SeenTurn]:
    """Put a record of each prompt in the state, with the memories that it has or now takes."""
    records = records_of(prompts, conversation.turns)
    known, latest = recognised(records, state, has_memories=bool(given)), records[-1]
    for record, old in known.items():
        record.memories, record.before = old.memories, record.before or old.before
    if prompts[-1].number > conversation.last_answer:
        latest.memories = latest.memories or state.add(given)
    elif latest not in known:  # a summary may have replaced it in the middle of a tool loop
        latest.memories = state.add(given) or (state.turns[-1].memories if state.turns else [])
    state.note(records, replaced=set(known.values()))
    return records


def _show(block: str, turn: UserTurn) -> None:
    if slot := next(turn.own_words(), None):
        holder, key = slot
        holder[key] = block + BEFORE_THE_TURN + holder[key]
    else:
        turn.add_part(block)
