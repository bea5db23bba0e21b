"""How many requests the broker may give us at once.

A request that gets a worker killed costs every request in its window one delivery. So a session
takes one request at a time for as long as it is handed those that another worker left unsettled.
Then it takes as many as its pace allows. Requests that wait for a slow reply queue are set aside:
we keep them, but they give up their places in the window.

A consumer's prefetch is fixed, and counts only its own deliveries. So the window changes, and sets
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

from ..amqp.connection import BrokerConnection
from ..config import Settings
from ..observe.monitor import Monitor
from .acks import Acks
from .pace import Pace
from .replies import CHECK_SECONDS, Publisher

_PATIENCE_SECONDS = 0.05
_REFILL_SECONDS = 0.005
# If the session ends, each request that was set aside may be answered twice.
_MAX_SET_ASIDE = 1000
# Requests that were delivered fewer times than this can spare a delivery, under a limit of 10.
_FEW_DELIVERIES = 5
# The queue goes on delivering to the consumer that we left on a silent node until its own nodes
# give that one up, which takes 75 s at most by default. Until then, our new one outranks it.
_OUTRANK_SECONDS = 90


@dataclass(repr=False)
class Window:
    settings: Settings
    monitor: Monitor
    inbound: BrokerConnection
    channel: Channel
    acks: Acks
    publisher: Publisher
    pace: Pace
    on_delivery: ConsumerCallback

    def __post_init__(self) -> None:
        self._names = (f"formatter-{number}" for number in itertools.count(1))
        self._consumer: str | None = None
        self._size = self._priority = self._most_deliveries = 0
        self._set_aside: set[int] = set()  # the delivery tags of earlier consumers
        self._changing = asyncio.Lock()
        self._is_closed = False
        self._fresh_request_came = asyncio.Event()

    async def open(self) -> None:
        await self._replace_consumer()

    async def adjust(self) -> None:
        await self._take_one_at_a_time()
        while True:
            self.pace.update()
            is_too_wide = self._size > self.pace.window_size
            if is_too_wide or self._priority != self._due_priority() or self._can_widen():
                await self._replace_consumer()
            await asyncio.sleep(_REFILL_SECONDS if self.publisher.held_up() else CHECK_SECONDS)

    async def close(self) -> None:
        """No delivery comes after this returns."""
        self._is_closed = True
        await self._replace_consumer()

    def is_full(self) -> bool:
        return len(self._in_window()) >= self._size

    async def _take_one_at_a_time(self) -> None:
        """Return when a fresh request comes."""
        taken, taken_at = self._in_window(), time.monotonic()
        while not self._fresh_request_came.is_set():
            if taken != self._in_window():
                taken, taken_at = self._in_window(), time.monotonic()
            # A request that was formatted safely only waits for a confirm, so others may pass it.
            only_waits = taken and not self.monitor.being_formatted
            is_overdue = only_waits and time.monotonic() - taken_at > _PATIENCE_SECONDS
            if self._can_widen() or (is_overdue and len(self.acks) < self.settings.prefetch):
                await self._replace_consumer()
            with suppress(TimeoutError):
                pause = _REFILL_SECONDS if self.acks else _PATIENCE_SECONDS
                await asyncio.wait_for(self._fresh_request_came.wait(), pause)

    def _in_window(self) -> set[int]:
        return self.acks.open_sizes.keys() - self._set_aside

    def _can_widen(self) -> bool:
        """Whether restarting the consumer would free prefetch slots."""
        moving = len(self.acks) - self.publisher.held_up()
        blocked = len(self._in_window()) - moving
        # Replacing the consumer pauses deliveries, so wait until half of its slots are blocked.
        usable = self._size - blocked if 2 * blocked >= self._size else self._size
        return self._room() > usable

    def _room(self) -> int:
        """How many places a new consumer may have, beside the requests that we already hold."""
        prefetch = self.settings.prefetch
        # The budget is one place more than the window, so that a window of the largest requests
        # can be set aside too. A place holds a request, its reply, and the socket's copy of that.
        place = self.settings.max_request_bytes + 2 * self.settings.max_reply_bytes
        held = sum(self.acks.open_sizes.values()) + 2 * self.publisher.reply_bytes()
        by_memory = prefetch + 1 - math.ceil(held / place)
        return min(self._wanted(), by_memory, prefetch + _MAX_SET_ASIDE - len(self.acks))

    def _wanted(self) -> int:
        if self._fresh_request_came.is_set():
            return self.pace.window_size
        # Another worker may have left hundreds for a slow reply queue. Double the window to get
        # past those, unless they have come back so often that a crash could be the reason.
        if self._most_deliveries < _FEW_DELIVERIES:
            return max(1, min(self.publisher.held_up(), self.pace.window_size))
        return 1

    def _due_priority(self) -> int:
        return int(time.monotonic() - self.monitor.left_node_at < _OUTRANK_SECONDS)

    async def _on_early_delivery(self, message: DeliveredMessage) -> None:
        # Only quorum queues count deliveries, and a classic queue's restart marks its whole backlog
        # as redelivered.
        deliveries = (message.header.properties.headers or {}).get("x-delivery-count")
        if message.redelivered and isinstance(deliveries, int):
            self._most_deliveries = max(self._most_deliveries, deliveries)
        else:
            self._fresh_request_came.set()
        await self.on_delivery(message)

    async def _replace_consumer(self) -> None:
        queue = self.settings.queue
        async with self._changing, self.inbound.answered_in_time(queue):
            if self._consumer:
                await self.channel.basic_cancel(self._consumer)
            self._consumer, self._set_aside = None, set(self.acks.open_sizes)
            self._size = 0 if self._is_closed else max(0, self._room())
            self._priority = self._due_priority()
            if self._size:
                is_early = not self._fresh_request_came.is_set()
                callback = self._on_early_delivery if is_early else self.on_delivery
                self._consumer = name = next(self._names)
                await self.channel.basic_qos(prefetch_count=self._size)
                await self.channel.basic_consume(
                    queue, callback, consumer_tag=name, arguments={"x-priority": self._priority}
                )
