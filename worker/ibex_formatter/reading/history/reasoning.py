"""Whether a model's turn holds its reasoning, which a provider may bind to all that came before."""

import re

from ...formatting.types import Message, OmittedPart
from ..shape import Json, spelt

_TYPE = re.compile("thinking|reasoning|thought")
_KEYS = spelt("reasoning", "reasoning_content", "reasoning_details", "thinking", "thinking_blocks")


def holds_reasoning(turn: Message, item: Json) -> bool:
    omitted = (part for part in turn.content if isinstance(part, OmittedPart))
    return any(map(item.get, _KEYS)) or any(_TYPE.search(part.type) for part in omitted)
