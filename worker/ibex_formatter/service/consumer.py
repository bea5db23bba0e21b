"""The path of a request: delivery, format, confirmed reply or dead letter, and only then the ack.

A delivery ends in one of two ways. `on_delivery` acknowledges it, or the session ends and the
broker takes it back.
"""

import asyncio
import dataclasses
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, cast

from aiormq import Channel
from aiormq.abc import DeliveredMessage
from pamqp.commands import Basic

from ..amqp.connection import backoff
from ..amqp.errors import TRANSPORT_ERRORS, TooLargeError
from ..amqp.letters import REPLAY_ID, as_dead_letter
from ..amqp.publishing import PERSISTENT, SENT_AT, message_ids
from ..amqp.topology import prepare_queues
from ..config import Settings
from ..errors import ConnectionLostError, QueueFullError, QueueNotFoundError
from ..handler import Handler, Outcome
from ..observe.logs import log
from ..observe.metrics import DeadLetterReason
from ..observe.monitor import Arrival, Monitor
from ..observe.redaction import describe_bug
from ..observe.tracing import trace_context
from .acks import Acks
from .large_requests import LargeRequests
from .pace import Pace
from .replies import Publisher, UnconfirmedError

_SESSION_ERRORS = (ConnectionLostError, *TRANSPORT_ERRORS)
_MAX_PLAUSIBLE_WAIT_SECONDS = 7 * 24 * 60 * 60  # further off, the time is in another unit


@dataclasses.dataclass(repr=False)
class Consumer:
    settings: Settings
    monitor: Monitor
    channel: Channel
    publisher: Publisher
    acks: Acks
    pace: Pace
    end_session: Callable[[BaseException], None]

    def __post_init__(self) -> None:
        self._handler = Handler.from_settings(self.settings)
        self._large_requests = LargeRequests(self.pace)
        self._own_queues = (self.settings.queue, self.settings.dead_queue)
        self._message_ids = message_ids()

    async def on_delivery(self, message: DeliveredMessage) -> None:
        tag = cast(int, message.delivery_tag)
        self.acks.open(tag, len(message.body))
        try:
            await self.serve(message)
            self.acks.finish(tag)
        except Exception as error:
            self.end_session(error)

    async def serve(self, message: DeliveredMessage) -> None:
        """Return when the delivery may be acknowledged."""
        delivery = cast(Basic.Deliver, message.delivery)
        properties = message.header.properties
        request = Arrival(
            message.body,
            properties.correlation_id or properties.message_id,
            properties.reply_to,
            trace_context(properties.headers) if properties.headers else {},
            delivery.redelivered,
            time.perf_counter(),
            _seconds_waited(properties.headers) if properties.headers else None,
            properties.app_id,
            properties.user_id,
            delivery.routing_key,
        )
        if tracer := self.monitor.tracer:
            # The reply carries the request's trace context, so this makes the span its parent.
            request.span, request.trace_context = tracer.start(request.trace_context)
        outcome, dead = await self._answer(request, properties)
        if dead:
            await self._dead_letter(message, dead)
        self.monitor.settled(request, outcome, dead)

    async def _answer(
        self, request: Arrival, properties: Basic.Properties
    ) -> tuple[Outcome, DeadLetterReason | None]:
        """Reply if possible. Return what was formatted, and any reason for a dead letter."""
        outcome = self._handler.handle_if_quick(request.body, properties.content_encoding)
        self.pace.record(time.perf_counter() - request.at, properties.expiration)
        if outcome is None:
            outcome = await self._on_the_thread(self._handler, request.body, properties)
        if request.reply_to and not self._may_reply_to(request.reply_to):
            return outcome, "reply_to_refused"
        try:
            # Deliveries come in bursts. Yielding here formats the whole burst before any of it is
            # published, which makes better use of the processor's caches.
            await asyncio.sleep(0)
            try:
                await self._reply(request, outcome.body)
            except TooLargeError as error:
                stricter = dataclasses.replace(self._handler, max_reply_bytes=error.limit)
                outcome = await self._on_the_thread(stricter, request.body, properties)
                await self._reply(request, outcome.body)
            except QueueNotFoundError:
                if not self._may_declare(request.reply_to or self.settings.reply_queue):
                    raise
                await prepare_queues(self.channel, self.settings)
                await self._reply(request, outcome.body)
        except UnconfirmedError:
            return outcome, "reply_unconfirmed"
        except QueueNotFoundError:
            return outcome, "reply_unroutable"
        except (QueueFullError, TooLargeError):
            return outcome, "reply_rejected"
        except _SESSION_ERRORS:
            raise
        except Exception as bug:
            log.error("reply.failed", **describe_bug(bug))
            return outcome, "internal_error"
        return outcome, "internal_error" if outcome.bug else None

    def _may_reply_to(self, queue: str) -> bool:
        pattern = self.settings.reply_to_pattern
        return queue not in self._own_queues and (not pattern or bool(pattern.fullmatch(queue)))

    def _may_declare(self, queue: str) -> bool:
        return self.settings.declare and queue == self.settings.reply_queue

    async def _on_the_thread(
        self, handler: Handler, body: bytes, properties: Basic.Properties
    ) -> Outcome:
        if len(body) > handler.max_request_bytes:
            return handler.handle(body)  # refusing it costs nothing, so skip the thread
        self.monitor.being_formatted += 1
        try:
            work = partial(handler.handle, body, properties.content_encoding)
            return await self._large_requests.run(work, properties.expiration)
        finally:
            self.monitor.being_formatted -= 1

    def _reply(self, request: Arrival, body: bytes) -> Awaitable[None]:
        properties = Basic.Properties(
            content_type="application/json",
            delivery_mode=PERSISTENT,
            correlation_id=request.correlation_id,
            message_id=next(self._message_ids),
            headers=cast("dict[str, Any]", request.trace_context) or None,
        )
        return self.publisher.send(request.reply_to or self.settings.reply_queue, body, properties)

    async def _dead_letter(self, message: DeliveredMessage, reason: DeadLetterReason) -> None:
        """Retry until the letter is confirmed. Requeueing would use up the delivery limit."""
        frame_max = self.channel.connection.connection_tune.frame_max
        properties = as_dead_letter(message.header.properties, reason, frame_max)
        for delay in backoff():
            try:
                await self.publisher.dead_letter(message.body, properties)
            except (QueueNotFoundError, QueueFullError, TooLargeError) as error:
                log.error("dead_letter.refused", cause=str(error), retry_in_s=round(delay, 1))
                if isinstance(error, QueueNotFoundError) and self.settings.declare:
                    await prepare_queues(self.channel, self.settings)
                await asyncio.sleep(delay)
            else:
                return


def _seconds_waited(headers: Mapping[str, object]) -> float | None:
    sent_at_ms = headers.get(SENT_AT)
    # A replayed dead letter still has the time of its first sending.
    if not isinstance(sent_at_ms, int | float) or REPLAY_ID in headers:
        return None
    seconds = time.time() - sent_at_ms / 1000
    # The caller's clock may be ahead of ours.
    return max(0, seconds) if abs(seconds) < _MAX_PLAUSIBLE_WAIT_SECONDS else None
