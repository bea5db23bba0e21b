"""Text under a key that we do not read: refuse it if it is all there is, and else warn of it."""

import re
from functools import lru_cache
from itertools import chain
from typing import Final

from pydantic.alias_generators import to_snake

from ..formatting.history import SYSTEM_ROLES
from ..wire.errors import BadFieldsError
from ..wire.json_values import levels
from .cursor import Cursor
from .shape import Json, Shape, keys_of, shown

_USUALLY_TEXT = {
    *("arguments", "blocks", "body", "content", "contents", "data", "documents", "items"),
    *("message", "output", "parameters", "params", "parts", "prompt", "result", "results"),
    *("summary", "text", "value"),
}
_DESCRIBING = ("schema", "description")  # an answer's format, which no turn says
# Keys that providers and stores send beside the text, in snake case.
_BOOKKEEPING = re.compile(
    "(.*_)?(ids?|uuid|at|name|type|kind|index|metadata|meta|options|reason|signature|timestamp)"
    "|additional_kwargs|annotations|artifact|cache_control|caller|citations|created|date|extras"
    "|encrypted_value|is_error|logprobs|model|namespace|phase|provider|role|state|status|time|usage"
)
# Letters, beside a space or in a script that may use none.
_WORDS = re.compile(r"[^\W\d]\W?\s|\s\W?[^\W\d]|[^\W\0-\x7f]")
_MAX_KEY_LENGTH = 64
CONVERT: Final = "convert the history to a format that is read, such as OpenAI's"


def usually_holds_text(key: str) -> bool:
    return key in _USUALLY_TEXT


def holds_words(text: str) -> bool:
    return _WORDS.search(text) is not None


def is_option(key: str, value: object) -> bool:
    """Whether a turn's member only sets something, as `{"effort": "low"}` does."""
    may_be_data = key in _USUALLY_TEXT and key != "text"
    return type(value) is dict and not may_be_data and not _holds_text(value)


def _holds_text(value: object, key: str = "") -> bool:
    if type(value) is dict:
        return any(_holds_text(member, k) for k, member in value.items() if k not in _DESCRIBING)
    if type(value) is list:
        return any(_holds_text(item, key) for item in value)
    return type(value) is str and bool(value) and (key in _USUALLY_TEXT or holds_words(value))


def refuse_lost_text(
    given: Json, shape: type[Shape], field: str, *, usual_keys_only: bool = False
) -> None:
    """Call when nothing was written for `given`, whose text belongs in `field`."""
    read = keys_of(shape)
    suspects = [
        key
        for key, value in given.items()
        if value and key not in read and key != "type" and _may_be_text(key, value, usual_keys_only)
    ]
    if suspects:
        likeliest = max(suspects, key=lambda key: (key in _USUALLY_TEXT, len(str(given[key]))))
        # Another framework's parts may hold a tool's result, which moving them would not contain.
        if "role" in read and not isinstance(given[likeliest], str):
            raise unread(likeliest, field, CONVERT)
        raise unread(likeliest, field)


def refuse_empty_turn(given: Json, shape: type[Shape], field: str, at: Cursor) -> None:
    """As `refuse_lost_text`, but a turn may be there only to set options."""
    is_system = given.get("role") in SYSTEM_ROLES
    members = {key: value for key, value in given.items() if key not in keys_of(shape)}
    options = [key for key, value in members.items() if is_option(key, value)]
    # From anyone else, a single word may be the message.
    words = [key for key, value in members.items() if is_system and not _holds_text(value, key)]
    refuse_lost_text(given | dict.fromkeys(options + words), shape, field)
    for key in [key for key in words if key not in options] if is_system else options:
        if given[key] and _may_be_text(key, given[key], usual_keys_only=False):
            at.warn_omitted(shown(key))


def warn_of_prose(given: Json, shape: type[Shape], at: Cursor) -> None:
    if at.omits_nothing:
        return
    read = keys_of(shape)
    for key, value in given.items():
        # Some libraries repeat the content under another key.
        is_unread = key not in read and value and value != (written := given.get("content"))
        if is_unread and may_hold_text(key) and _holds_prose(value, written):
            at.warn_omitted(shown(key))


def _holds_prose(value: object, written: object) -> bool:
    objects = (node for level in levels([value]) for node in level if type(node) is dict)
    inner = (node.get(key) for node in objects for key in ("content", "text"))
    return any(reads_as_prose(text) and text != written for text in chain([value], inner))


def reads_as_prose(value: object) -> bool:
    return isinstance(value, str) and " " in value


def unread(key: str, field: str, remedy: str = "move the text here") -> BadFieldsError:
    return BadFieldsError([(field, f"is missing, and {shown(key)} is not read; {remedy}")])


def _may_be_text(key: str, value: object, usual_keys_only: bool) -> bool:
    if key in _USUALLY_TEXT or usual_keys_only:
        return key in _USUALLY_TEXT
    return isinstance(value, (str, list, dict)) and may_hold_text(key)


def may_hold_text(key: str) -> bool:
    return not _is_bookkeeping(key[:_MAX_KEY_LENGTH])


@lru_cache(maxsize=1024)  # every turn of a history has the same few keys
def _is_bookkeeping(key: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(key if key.islower() else to_snake(key)))
