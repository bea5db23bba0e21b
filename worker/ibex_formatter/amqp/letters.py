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
REPLAY_ID: Final = "x-ibex-replay"
_COPY_OF: Final = "x-ibex-copy"  # the digest of the letter that this one replaces
_COUNTS = ("x-delivery-count", "x-acquired-count")
_HISTORY = (_REASON, _DIED_AT, _COPY_OF, *_COUNTS, "x-death", "x-first-death-", "x-last-death-")
_FRAME_OVERHEAD = 20
# Room in a frame for a message id and the broker's counts, and at first for what a copy adds.
_ROOM_IN_A_COPY, _ROOM_IN_A_LETTER = 96, 256
_CLOCK_SKEW_SECONDS = 60


def as_dead_letter(request: Basic.Properties, reason: str, frame_max: int) -> Basic.Properties:
    cause: dict[str, Any] = {_REASON: reason, _DIED_AT: int(time.time())}
    return _with_headers(request, cause, frame_max, _ROOM_IN_A_LETTER)


def as_stored(delivered: Basic.Properties) -> Basic.Properties:
    """Undo what a delivery changes: the broker adds its counts, and may sort the headers."""
    stored, headers = copy.copy(delivered), delivered.headers or {}
    stored.headers = {name: headers[name] for name in sorted(headers) if name not in _COUNTS}
    return stored


def as_copy(
    letter: Basic.Properties,
    digest: str,
    cause: tuple[str, float | None],
    keep_seconds: float | None,
    frame_max: int,
) -> Basic.Properties:
    """The properties to store a letter again with. It expires when the original would have."""
    reason, died_at = cause
    now = time.time()
    died_at = now if died_at is None else min(max(0, died_at), now)
    ours = {_REASON: reason, _DIED_AT: int(died_at), _COPY_OF: digest}
    stored = _with_headers(_without(letter, _COUNTS), ours, frame_max, _ROOM_IN_A_COPY)
    stored.expiration = letter.expiration
    if keep_seconds is not None:
        stored.expiration = str(max(1, int((died_at + keep_seconds - now) * 1000)))
    return stored


def original_of(letter: Basic.Properties) -> str | None:
    """The digest of the letter that this is a copy of."""
    digest = (letter.headers or {}).get(_COPY_OF)
    return digest if isinstance(digest, str) else None


def as_request(letter: Basic.Properties, reply_to: str | None, replay_id: str) -> Basic.Properties:
    """The properties to replay a letter with, less the headers that record why it died."""
    request = _without(letter, _HISTORY)
    request.reply_to = reply_to or letter.reply_to
    return _defused(request, {**(request.headers or {}), REPLAY_ID: replay_id})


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


def cause_of_death(letter: Basic.Properties, request_queue: str) -> tuple[str, float | None]:
    """The reason and the Unix time of the latest death, whether ours or the broker's.

    A caller can send these headers too, as when its request has been through a retry queue. So a
    death in another queue, or in the future, counts only where the letter records no other.
    """
    headers = letter.headers or {}
    here: list[tuple[str, float]] = []
    elsewhere: list[tuple[str, float]] = []
    reason, died_at, by_broker = headers.get(_REASON), headers.get(_DIED_AT), headers.get("x-death")
    if isinstance(reason, str) and isinstance(died_at, int):
        here.append((reason, died_at))
    for death in by_broker if isinstance(by_broker, list) else ():
        if isinstance(death, dict) and isinstance(when := death.get("time"), datetime):
            deaths = here if death.get("queue") == request_queue else elsewhere
            deaths.append((str(death.get("reason")), when.timestamp()))
    past = [death for death in here if death[1] <= time.time() + _CLOCK_SKEW_SECONDS]
    return max(past or here or elsewhere, key=lambda death: death[1], default=("unknown", None))
