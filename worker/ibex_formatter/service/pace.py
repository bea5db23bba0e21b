"""How many requests a worker can hold, and still answer each before its caller gives up.

Under overload a request leaves the queue just before it would expire. Callers expire theirs at 80%
of their timeout, so a quarter of the expiration is then left. Formatting a whole window may take
half of that. Requests with no expiration set no limit.
"""

_SHARE_OF_EXPIRATION = 1 / 8
_SHORTEST_EXPIRATION_MS = 1000  # a shorter one, such as 0, says nothing of the caller's timeout
_REQUESTS_AVERAGED = 16


class Pace:
    def __init__(self, prefetch: int) -> None:
        self.places = self._prefetch = prefetch
        self._share = 0.0  # of a window's time, that one request takes on average
        self._counted = 0

    def record(self, seconds: float, expiration_ms: str | None) -> None:
        share = 0.0
        if expiration_ms:
            expiration = max(int(expiration_ms), _SHORTEST_EXPIRATION_MS) / 1000
            share = min(1, seconds / (expiration * _SHARE_OF_EXPIRATION))
        self._counted = min(self._counted + 1, _REQUESTS_AVERAGED)
        self._share += (share - self._share) / self._counted

    def update(self) -> None:
        """Each change replaces the consumer, so make only large ones."""
        fit = self._prefetch if self._share * self._prefetch <= 1 else int(1 / self._share)
        if fit < self.places * 3 / 4 or fit >= min(self.places * 2, self._prefetch):
            self.places = fit
