"""How many requests the broker may give us at once.

A request that gets a worker killed costs every request in its window one delivery. So a session
takes one request at a time for as long as it is handed those that another worker left unsettled.
Then it takes PREFETCH. Requests that wait for a slow reply queue are set aside: we keep them, but
they give up their places in the window.

A consumer's prefetch is fixed, and counts only its own deliveries. So the window widens, and sets
requests aside, by replacing the consumer. A second consumer would not do, since a
single-active-consumer queue gives it nothing.
"""

import asyncio
import itertools
import math
import time
from contextlib import suppress
from dataclasses import dataclass

from aiormq import Channel
from aiormq.abc import ConsumerCallback, DeliveredMessage

from ..amqp.errors import answered_in_time
from ..config import Settings
from ..observe.monitor import Monitor
from .acks import Acks
from .destinations import CHECK_SECONDS, Destinations

_PATIENCE_SECONDS = 0.05
_REFILL_SECONDS = 0.005
# If the session ends, each request that was set aside may be answered twice.
_MAX_SET_ASIDE = 1000


@dataclass(repr=False)
class Window:
    settings: Settings
    channel: Channel
    acks: Acks
    destinations: Destinations
    on_delivery: ConsumerCallback

    def __post_init__(self) -> None:
        self._names = (f"formatter-{number}" for number in itertools.count(1))
        self._consumer: str | None = None
        self._size = 0
        self._set_aside: set[int] = set()  # the delivery tags of earlier consumers
        self._changing = asyncio.Lock()
        self._is_closed = False
        self._fresh_request_came = asyncio.Event()

    async def open(self) -> None:
        await self._replace_consumer()

    async def adjust(self, monitor: Monitor) -> None:
        await self._take_one_at_a_time(monitor)
        while True:
            if self._can_widen():
                await self._replace_consumer()
            await asyncio.sleep(_REFILL_SECONDS if self.destinations.held_up() else CHECK_SECONDS)

    async def close(self) -> None:
        """No delivery comes after this returns."""
        self._is_closed = True
        await self._replace_consumer()

    async def _take_one_at_a_time(self, monitor: Monitor) -> None:
        """Return when a fresh request comes."""
        taken, taken_at = self._in_window(), time.monotonic()
        while not self._fresh_request_came.is_set():
            if taken != self._in_window():
                taken, taken_at = self._in_window(), time.monotonic()
            # A request that was formatted safely only waits for a confirm, so others may pass it.
            only_waits = taken and not monitor.being_formatted
            is_overdue = only_waits and time.monotonic() - taken_at > _PATIENCE_SECONDS
            if self._can_widen() or (is_overdue and len(self.acks) < self.settings.prefetch):
                await self._replace_consumer()
            with suppress(TimeoutError):
                pause = _REFILL_SECONDS if self.acks else _PATIENCE_SECONDS
                await asyncio.wait_for(self._fresh_request_came.wait(), pause)

    def _in_window(self) -> set[int]:
        return self.acks.open_sizes.keys() - self._set_aside

    def _can_widen(self) -> bool:
        """Whether a new consumer would have more places than this one can use."""
        moving = len(self.acks) - self.destinations.held_up()
        blocked = len(self._in_window()) - moving
        # Replacing the consumer pauses deliveries, so wait until half of its places are blocked.
        usable = self._size - blocked if 2 * blocked >= self._size else self._size
        return self._room() > usable

    def _room(self) -> int:
        """How many places a new consumer may have, beside the requests that we already hold."""
        prefetch = self.settings.prefetch
        wanted = prefetch if self._fresh_request_came.is_set() else 1
        # The budget is one place more than the window, so that a window of the largest requests
        # can be set aside too. A place holds a request, its reply, and the socket's copy of that.
        place = self.settings.max_request_bytes + 2 * self.settings.max_reply_bytes
        held = sum(self.acks.open_sizes.values()) + 2 * self.destinations.reply_bytes()
        by_memory = prefetch + 1 - math.ceil(held / place)
        return min(wanted, by_memory, prefetch + _MAX_SET_ASIDE - len(self.acks))

    async def _on_early_delivery(self, message: DeliveredMessage) -> None:
        # Only quorum queues count deliveries, and a classic queue's restart marks its whole backlog
        # as redelivered.
        headers = message.header.properties.headers or {}
        if not (message.redelivered and "x-delivery-count" in headers):
            self._fresh_request_came.set()
        await self.on_delivery(message)

    async def _replace_consumer(self) -> None:
        async with self._changing:
            if self._consumer:
                await self.channel.basic_cancel(self._consumer)
            self._consumer, self._set_aside = None, set(self.acks.open_sizes)
            self._size = 0 if self._is_closed else max(0, self._room())
            if self._size:
                is_early = not self._fresh_request_came.is_set()
                callback = self._on_early_delivery if is_early else self.on_delivery
                self._consumer = name = next(self._names)
                await self.channel.basic_qos(prefetch_count=self._size)
                async with answered_in_time(queue := self.settings.queue):
                    await self.channel.basic_consume(queue, callback, consumer_tag=name)
