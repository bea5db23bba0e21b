"""How many small requests a worker can hold, and still answer each before its caller gives up.

Under overload a request leaves the queue just before it would expire. Callers expire theirs at 80%
of their timeout, so a quarter of the expiration is then left. Formatting a whole window may take
half of that. Only time on the event loop counts, since nothing waits behind a large request's.
"""

import math
from collections import deque
from typing import Final

SHARE_OF_EXPIRATION: Final = 1 / 8
_SHORTEST_EXPIRATION_MS = 1000  # a shorter one, such as 0, says nothing of the caller's timeout
_REQUESTS_AVERAGED = 16
_EXPIRATIONS_KEPT = 64


def expiration_seconds(expiration_ms: str | None) -> float:
    return max(int(expiration_ms), _SHORTEST_EXPIRATION_MS) / 1000 if expiration_ms else math.inf


class Pace:
    def __init__(self, prefetch: int) -> None:
        self.window_size = prefetch
        self._prefetch = prefetch
        self._requests = 0
        self._mean_seconds = 0.0
        self._expirations_ms: deque[str | None] = deque(maxlen=_EXPIRATIONS_KEPT)

    def record(self, seconds: float, expiration_ms: str | None) -> None:
        self._requests += 1
        weight = 1 / min(self._requests, _REQUESTS_AVERAGED)
        self._mean_seconds += (seconds - self._mean_seconds) * weight
        self._expirations_ms.append(expiration_ms)

    def update(self) -> None:
        """Each change replaces the consumer, so make only large ones."""
        # Every request takes time, but the most urgent one sets the limit.
        shortest = min(map(expiration_seconds, set(self._expirations_ms)), default=math.inf)
        allowed_seconds = shortest * SHARE_OF_EXPIRATION
        fit = self._prefetch
        if self._mean_seconds * fit > allowed_seconds:
            fit = max(1, int(allowed_seconds / self._mean_seconds))
        if fit < self.window_size * 3 / 4 or fit >= min(self.window_size * 2, self._prefetch):
            self.window_size = fit
