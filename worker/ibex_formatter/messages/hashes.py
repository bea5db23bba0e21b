"""The hashes by which a turn is known again. States hold them, so how they are made is fixed."""

import hashlib

from ..formatting.types import Message, ToolCall
from ..reading.history.found import Caption, author_of
from ..reading.history.results import listed
from ..wire.media import without_media
from .user_turns import UserTurn

_ENOUGH_TO_TELL_APART = 200  # characters


def content_hash(turn: UserTurn) -> str:
    return _hash_of(turn.fingerprint)


def neighbour_hashes(turn: UserTurn, turns: list[Message]) -> tuple[str, str]:
    """Of the turns before and after it. A prefill is not hashed, since an answer replaces it."""
    previous = _hash_of_start(turns[turn.number - 1]) if turn.number else ""
    following = turns[turn.number + 1 : turn.number + 3]
    may_be_prefill = len(following) == 1 and author_of(following[0]) != "user"
    return previous, _hash_of_start(following[0]) if following and not may_be_prefill else ""


def _hash_of_start(turn: Message) -> str:
    strings = [turn.role]
    for part in listed(turn.content) if author_of(turn) != "tool" else ():
        if isinstance(part, ToolCall):
            strings += (part.name, part.arguments[:_ENOUGH_TO_TELL_APART])
        elif isinstance(part, str) and type(part) is not Caption:
            strings.append(part[:_ENOUGH_TO_TELL_APART])
    return _hash_of(strings)


def _hash_of(strings: list[str]) -> str:
    """Media hashes as the stand-in that a client sends for it. It is found by its opening quote."""
    joined = ('"' + '"'.join(strings)).encode(errors="surrogatepass")
    return hashlib.sha256(without_media(joined, {})).hexdigest()[:16]
