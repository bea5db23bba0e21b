"""What a dead letter's properties hold. Stored letters must stay readable, so names are fixed."""

import copy
import time
from datetime import datetime
from typing import Any, Final

from pamqp.commands import Basic

from .publishing import PERSISTENT

_REASON: Final = "x-ibex-reason"
_DIED_AT: Final = "x-ibex-dead-at"  # Unix seconds
_HEADERS_DROPPED: Final = "x-ibex-headers-dropped"
_REPLAY_ID: Final = "x-ibex-replay"
COPY_ID: Final = "x-ibex-copy"
_COUNTS = ("x-delivery-count", "x-acquired-count")
_HISTORY = (_REASON, _DIED_AT, COPY_ID, *_COUNTS, "x-death", "x-first-death-", "x-last-death-")
_FRAME_OVERHEAD = 20
# Room in a frame for a message id and the broker's counts, and at first for what a copy adds.
_ROOM_IN_A_COPY, _ROOM_IN_A_LETTER = 96, 256


def as_dead_letter(request: Basic.Properties, reason: str, frame_max: int) -> Basic.Properties:
    cause: dict[str, Any] = {_REASON: reason, _DIED_AT: int(time.time())}
    return _with_headers(request, cause, frame_max, _ROOM_IN_A_LETTER)


def as_copy(
    letter: Basic.Properties, copy_id: str, keep_seconds: float | None, frame_max: int
) -> Basic.Properties:
    """The properties to store a letter again with. It expires when the original would have."""
    reason, died_at = cause_of_death(letter)
    now = time.time()
    died_at = now if died_at is None else min(max(0, died_at), now)
    cause = {_REASON: reason, _DIED_AT: int(died_at), COPY_ID: copy_id}
    stored = _with_headers(_without(letter, _COUNTS), cause, frame_max, _ROOM_IN_A_COPY)
    stored.expiration = letter.expiration
    if keep_seconds is not None:
        stored.expiration = str(max(1, int((died_at + keep_seconds - now) * 1000)))
    return stored


def as_request(letter: Basic.Properties, reply_to: str | None, replay_id: str) -> Basic.Properties:
    """The properties to replay a letter with, less the headers that record why it died."""
    request = _without(letter, _HISTORY)
    request.reply_to = reply_to or letter.reply_to
    return _defused(request, {**(request.headers or {}), _REPLAY_ID: replay_id})


def _without(letter: Basic.Properties, prefixes: tuple[str, ...]) -> Basic.Properties:
    """Also without the letter's expiration, which is ours and not its caller's."""
    less = copy.copy(letter)
    less.headers = {k: v for k, v in (letter.headers or {}).items() if not k.startswith(prefixes)}
    less.expiration = None
    return less


def _with_headers(
    original: Basic.Properties, ours: dict[str, Any], frame_max: int, room: int
) -> Basic.Properties:
    letter = _defused(original, {**(original.headers or {}), **ours})
    # The broker closes the whole connection if a message's properties do not fit one frame.
    if frame_max and len(letter.marshal()) + _FRAME_OVERHEAD + room > frame_max:
        letter = _defused(original, ours | {_HEADERS_DROPPED: True})
    return letter


def _defused(original: Basic.Properties, headers: dict[str, Any]) -> Basic.Properties:
    """A persistent copy, with whatever the broker would act on again moved into headers."""
    moved = {
        "x-original-expiration": original.expiration,
        "x-original-user-id": original.user_id,
        "x-original-cc": headers.pop("CC", None),
    }
    properties = copy.copy(original)
    properties.headers = headers | {name: _encodable(v) for name, v in moved.items() if v}
    properties.expiration = properties.user_id = None
    properties.delivery_mode = PERSISTENT
    return properties


def _encodable(value: Any) -> Any:
    # pamqp reads a string that is not UTF-8 as bytes, but writes only a bytearray.
    if isinstance(value, list):
        return [_encodable(item) for item in value]
    return bytearray(value) if isinstance(value, bytes) else value


def cause_of_death(letter: Basic.Properties) -> tuple[str, float | None]:
    """The reason and the Unix time of the latest death, whether ours or the broker's."""
    headers = letter.headers or {}
    deaths: list[tuple[str, float]] = []
    reason, died_at, by_broker = headers.get(_REASON), headers.get(_DIED_AT), headers.get("x-death")
    if isinstance(reason, str) and isinstance(died_at, int):
        deaths.append((reason, died_at))
    for death in by_broker if isinstance(by_broker, list) else ():
        if isinstance(death, dict) and isinstance(when := death.get("time"), datetime):
            deaths.append((str(death.get("reason")), when.timestamp()))
    return max(deaths, key=lambda death: death[1]) if deaths else ("unknown", None)
