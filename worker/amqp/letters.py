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
_HISTORY = (_REASON, _DIED_AT, "x-delivery-count", "x-death", "x-first-death-", "x-last-death-")
_FRAME_OVERHEAD = 20


def as_dead_letter(request: Basic.Properties, reason: str, frame_max: int) -> Basic.Properties:
    cause: dict[str, Any] = {_REASON: reason, _DIED_AT: int(time.time())}
    letter = _defused(request, {**(request.headers or {}), **cause})
    # The broker closes the whole connection if a message's properties do not fit one frame.
    if frame_max and len(letter.marshal()) + _FRAME_OVERHEAD + 256 > frame_max:
        letter = _defused(request, cause | {_HEADERS_DROPPED: True})
    return letter


def as_request(letter: Basic.Properties, reply_to: str | None, replay_id: str) -> Basic.Properties:
    """The properties to replay a letter with, less the headers that record why it died."""
    headers = {k: v for k, v in (letter.headers or {}).items() if not k.startswith(_HISTORY)}
    request = _defused(letter, headers | {REPLAY_ID: replay_id})
    request.reply_to = reply_to or letter.reply_to
    return request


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
