"""Format large requests on a thread, so that heartbeats, probes and small requests need not wait.

The worker goes on consuming however many wait here, since small requests may be behind them in the
queue. So under overload it holds more than it can answer in time. Taking those in order would make
every reply late, so the most urgent goes first, and one whose caller has probably left goes last.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from ..handler import Outcome
from .pace import SHARE_OF_EXPIRATION, Pace, expiration_seconds

# There is only one, to bound the memory that parsing takes.
_thread = ThreadPoolExecutor(1, "large-requests")

_LONGEST_HOLD_SECONDS = 600  # the broker ends a consumer that holds a request for 30 minutes
_SHARE_OF_TIME_PAUSED = 0.1


@dataclass(eq=False, repr=False)
class _Job:
    work: Callable[[], Outcome]
    expiration: float
    came_at: float
    outcome: Future[Outcome] = field(default_factory=Future)


class LargeRequests:
    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._waiting: list[_Job] = []  # the loop only appends, and the thread only removes
        self._last_job_seconds = 0.0

    def run(
        self, work: Callable[[], Outcome], expiration_ms: str | None
    ) -> asyncio.Future[Outcome]:
        job = _Job(work, expiration_seconds(expiration_ms), time.monotonic())
        outcome = asyncio.wrap_future(job.outcome)
        self._waiting.append(job)
        _thread.submit(self._run_next)
        return outcome

    def _run_next(self) -> None:
        job = self._most_urgent()
        if job is None and self._is_overloaded():
            # Once the last reply is confirmed, the broker sends a request that is still wanted.
            time.sleep(self._last_job_seconds * _SHARE_OF_TIME_PAUSED)
            job = self._most_urgent()
        job = job or self._waiting[-1]
        self._waiting.remove(job)
        began = time.monotonic()
        if job.outcome.set_running_or_notify_cancel():
            try:
                job.outcome.set_result(job.work())
            except Exception as error:
                job.outcome.set_exception(error)
        self._last_job_seconds = time.monotonic() - began

    def _most_urgent(self) -> _Job | None:
        """Of those that can still be answered in time."""
        now = time.monotonic()
        if now - self._waiting[0].came_at > _LONGEST_HOLD_SECONDS:
            return self._waiting[0]
        # Under overload, a request has spent its expiration in the queue before we get it.
        share = SHARE_OF_EXPIRATION if self._is_overloaded() else 1
        in_time = [job for job in self._waiting if now - job.came_at < job.expiration * share]
        return min(in_time, key=lambda job: job.came_at + job.expiration, default=None)

    def _is_overloaded(self) -> bool:
        return len(self._waiting) > self._pace.window_size / 2
