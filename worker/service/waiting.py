"""How long a request waited for a worker, going by the time of sending in its headers."""

import time
from collections.abc import Mapping

from ..amqp.letters import REPLAY_ID
from ..amqp.publishing import SENT_AT

_MAX_PLAUSIBLE_SECONDS = 7 * 24 * 60 * 60  # further off than this, the time is in another unit


def seconds_waited(headers: Mapping[str, object]) -> float | None:
    sent_at_ms = headers.get(SENT_AT)
    # A replayed dead letter still has the time of its first sending.
    if not isinstance(sent_at_ms, int | float) or REPLAY_ID in headers:
        return None
    seconds = time.time() - sent_at_ms / 1000
    # The caller's clock may be ahead of ours.
    return max(0, seconds) if abs(seconds) < _MAX_PLAUSIBLE_SECONDS else None
