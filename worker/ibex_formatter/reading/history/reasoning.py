"""Whether a model's turn holds its reasoning, which a provider may bind to all that came before."""

import re

from ...formatting.types import Message, OmittedPart
from ..shape import Json, spelt
from .results import listed

_TYPE = re.compile("thinking|reasoning|thought")
_KEYS = spelt("reasoning", "reasoning_content", "reasoning_details", "thinking", "thinking_blocks")


def holds_reasoning(turn: Message, item: Json) -> bool:
    omitted = [part.type for part in listed(turn.content) if isinstance(part, OmittedPart)]
    if any(map(_TYPE.search, [turn.role, *omitted])):
        return True
    # LangChain may wrap a message, and keeps a provider's own members in `additional_kwargs`.
    message = next((item[key] for key in ("kwargs", "data") if type(item.get(key)) is dict), item)
    holders = (item, message.get("additional_kwargs"))
    return any(type(holder) is dict and any(map(holder.get, _KEYS)) for holder in holders)
