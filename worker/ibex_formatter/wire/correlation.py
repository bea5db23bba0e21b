"""The correlation ids that our clients make: the caller's `request_id`, a dot, and a random end."""

import re
import secrets

_RANDOM_BYTES = 12
_RANDOM_END = re.compile(rf"(?<=.)\.[0-9a-f]{{{2 * _RANDOM_BYTES}}}\Z", re.DOTALL)


def new_correlation_id(request_id: str | None = None) -> str:
    """Random for each call, so that no other process can have the same, even after a fork."""
    end = secrets.token_hex(_RANDOM_BYTES)
    return end if request_id is None else f"{request_id}.{end}"


def request_id_of(correlation_id: str) -> str:
    """The part that the caller chose. Any other client's id is returned whole."""
    return _RANDOM_END.sub("", correlation_id)
