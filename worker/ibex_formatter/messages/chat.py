"""The chat form, whose messages the caller stores. What the model has seen never changes."""

from ..formatting.assembly import Rules
from ..formatting.compact import BEFORE_THE_TURN
from ..formatting.text import remove_hidden
from ..formatting.types import FormatRequest, FormattedContext, FormatWarning
from ..reading.request import RequestReader
from .conversation import Conversation


def chat_of(
    request: FormatRequest, rules: Rules, reader: RequestReader, room: int
) -> tuple[FormattedContext, bytes]:
    conversation = Conversation(request, rules, reader, room)
    markup, turns = conversation.markup, conversation.user_turns
    new = dict.fromkeys(markup.memories(conversation.memories))
    for turn in turns if new else ():
        for line in "\n".join(turn.words).split("\n"):
            new.pop(line, None)

    unanswered = [turn for turn in turns if turn.number > conversation.last_answer]
    firsts = [slot for turn in unanswered if (slot := next(turn.own_words(guarded_too=True), None))]
    for turn in unanswered if conversation.screen.harden else ():
        for holder, key in turn.texts():
            words = markup.after_own_blocks(holder[key])
            hardened = conversation.screen.forgeries.tokens.escape(remove_hidden(words))
            holder[key] = holder[key].removesuffix(words) + hardened

    if new and firsts:
        holder, key = firsts[-1]
        holder[key] = markup.block_of(new) + BEFORE_THE_TURN + holder[key]
    elif new:
        conversation.warnings.append(FormatWarning("part_omitted", "memories"))
    return conversation.reply(len(new) if firsts else 0)
