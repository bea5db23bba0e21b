"""List, replay and purge dead letters.

Reading a message counts as a delivery, and a policy that we cannot see may drop it after a few. So
a letter that stays is never handed back: we store a copy, and only then acknowledge the original.
All originals go in one ack, so an interruption leaves them whole and in order, before any copies.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from aiormq import Channel
from aiormq.abc import DeliveredMessage
from aiormq.exceptions import (
    AMQPChannelError,
    ChannelAccessRefused,
    ChannelNotFoundEntity,
)
from pamqp.commands import Basic

from .amqp.connection import BrokerConnection, flush_acks
from .amqp.dry_run import DryRun
from .amqp.errors import (
    ALARM,
    FormatterError,
    QueueFullError,
    QueueNotFoundError,
    translated_errors,
)
from .amqp.letters import COPY_ID, as_copy, as_request, cause_of_death
from .amqp.publishing import DIRECT_REPLY_PREFIX, publish
from .amqp.tasks import spawn
from .amqp.topology import KEEP_SECONDS, queue_arguments
from .config import Settings

_MAX_PREFETCH = 2**16 - 1
_COPIES_IN_FLIGHT = 200
_QUIET_SECONDS = 1
_CONFIRM_SECONDS = 60
_ATTEMPTS_TO_SORT = 3


@dataclass(slots=True, repr=False)
class DeadLetter:
    correlation_id: str | None
    reply_to: str | None
    reason: str
    died_at: float | None
    body: bytes
    properties: Basic.Properties
    tag: int
    is_removed: bool = False


class DeadQueue:
    """`warn` is told whenever something cannot be done safely."""

    def __init__(
        self,
        settings: Settings,
        inbound: Channel,
        outbound: BrokerConnection,
        warn: Callable[[str], None],
    ) -> None:
        self._settings = settings
        self._name = settings.dead_queue
        self._inbound = inbound
        self._outbound = outbound
        self._warn = warn
        self._run_id = secrets.token_hex(8)
        self._replays: Channel | None = None
        self._exists: dict[str, bool] = {}

    @classmethod
    @asynccontextmanager
    async def open(
        cls, settings: Settings, warn: Callable[[str], None]
    ) -> AsyncIterator["DeadQueue"]:
        async with (
            await BrokerConnection.open(settings.urls, "dlq") as inbound,
            await BrokerConnection.open([inbound.url], "dlq publisher") as outbound,
        ):
            with translated_errors():
                try:
                    yield cls(settings, await inbound.channel(confirms=False), outbound, warn)
                except ChannelNotFoundEntity:
                    raise QueueNotFoundError(
                        f"the queue {settings.dead_queue} does not exist;"
                        " a worker declares it when it starts"
                    ) from None

    async def count(self) -> int:
        return (await self._inbound.queue_declare(self._name, passive=True)).message_count or 0

    async def purge(self) -> int:
        return (await self._inbound.queue_purge(self._name)).message_count or 0

    async def check_publishing(self) -> None:
        checking = spawn(DryRun(self._outbound).check_access())
        while not checking.done():
            if await self._outbound.is_blocked():
                raise FormatterError(ALARM)
            await asyncio.wait([checking], timeout=_QUIET_SECONDS)
        await checking

    @asynccontextmanager
    async def letters(self, keep_seconds: float | None) -> AsyncIterator[list[DeadLetter]]:
        """All that are there now, in order. Those not removed are stored again afterwards."""
        if not await self.count():
            yield []
            return
        try:
            await self.check_publishing()
        except FormatterError as error:
            self._warn(
                f"{error}; so this reading counts against any delivery limit of {self._name}"
            )
            yield await self._take_all()
        else:
            keep_seconds = keep_seconds or await self._known_lifetime()
            letters = await self._take_all()
            try:
                yield letters
            except Exception:
                await self._put_back(letters, keep_seconds)
                raise
            await self._put_back(letters, keep_seconds)
        await flush_acks(self._inbound, self._name)

    async def remove(self, letter: DeadLetter) -> None:
        await self._inbound.basic_ack(letter.tag)
        letter.is_removed = True

    async def replay(self, letter: DeadLetter, reply_to: str | None) -> None:
        self._replays = self._replays or await self._outbound.channel()
        properties = as_request(letter.properties, reply_to, self._run_id)
        await self._confirmed(publish(self._replays, self._settings.queue, letter.body, properties))
        await self.remove(letter)

    async def exists(self, queue: str) -> bool:
        """True where the broker will not say, as for a queue that is another's alone."""
        if queue.startswith(DIRECT_REPLY_PREFIX):
            return False  # it died with its caller's connection, or the caller has timed out
        if queue not in self._exists:
            try:
                await self._declare(queue, passive=True)
                self._exists[queue] = True
            except (AMQPChannelError, ValueError) as error:  # pamqp refuses some valid names
                self._exists[queue] = not isinstance(error, ChannelNotFoundEntity)
        return self._exists[queue]

    async def _known_lifetime(self) -> float | None:
        """Seven days if the queue has our arguments, which declaring it with them reveals."""
        arguments = queue_arguments(self._settings)[self._name]
        try:
            await self._declare(self._name, durable=True, arguments=arguments)
            return KEEP_SECONDS
        except AMQPChannelError as error:
            if isinstance(error, ChannelAccessRefused) and self._settings.declare:
                return KEEP_SECONDS
        self._warn(
            f"{self._name} may not have our arguments, so any time limit on its letters"
            " starts again; --keep-days prevents that"
        )
        return None

    async def _declare(self, queue: str, **options: Any) -> None:
        channel = await self._outbound.channel(confirms=False)  # a refusal closes it
        await channel.queue_declare(queue, **options)
        await channel.close()

    async def _take_all(self) -> list[DeadLetter]:
        """With a consumer, since messages taken by basic.get go back out of order."""
        channel, taken, count = self._inbound, list[DeadLetter](), await self.count()
        arrived = asyncio.Event()

        async def take(message: DeliveredMessage) -> None:
            properties = message.header.properties
            name = properties.correlation_id or properties.message_id
            cause, tag = cause_of_death(properties), message.delivery_tag or 0
            taken.append(
                DeadLetter(name, properties.reply_to, *cause, message.body, properties, tag)
            )
            arrived.set()

        while len(taken) < count:
            goal = min(count, len(taken) + _MAX_PREFETCH)
            await channel.basic_qos(prefetch_count=goal - len(taken))
            await channel.basic_consume(
                self._name, take, consumer_tag=(tag := secrets.token_hex(8))
            )
            while len(taken) < goal:
                arrived.clear()
                try:
                    await asyncio.wait_for(arrived.wait(), _QUIET_SECONDS)
                except TimeoutError:
                    if not await self.count():  # the rest expired, or another reader has them
                        count = goal = 0
            await channel.basic_cancel(tag)
        return taken

    async def _put_back(self, letters: list[DeadLetter], keep_seconds: float | None) -> None:
        for attempts_left in reversed(range(_ATTEMPTS_TO_SORT)):
            kept = [letter for letter in letters if not letter.is_removed]
            copied = await self._copy(kept, keep_seconds)
            if len(copied) < len(kept):
                for letter in copied:
                    await self.remove(letter)
                self._warn(
                    f"{self._name} is full, so {len(kept) - len(copied):,} letters go to its front,"
                    " and this reading counts against any delivery limit"
                )
                return
            if not kept:
                return
            await self._inbound.basic_ack(max(letter.tag for letter in kept), multiple=True)
            if await self.count() <= len(kept):
                return
            # New letters came in among the copies. Letters expire only from the head of a queue,
            # so an old one behind a new one would outlive its time.
            if attempts_left:
                letters = sorted(await self._take_all(), key=self._is_new)
        self._warn("letters kept arriving, so some may be out of order and kept longer")

    async def _copy(
        self, letters: list[DeadLetter], keep_seconds: float | None
    ) -> list[DeadLetter]:
        """Return the letters whose copies the queue took."""
        channel, copied = await self._outbound.channel(), []
        frame_max = channel.connection.connection_tune.frame_max

        async def copy(letter: DeadLetter) -> None:
            properties = as_copy(letter.properties, self._run_id, keep_seconds, frame_max)
            with suppress(QueueFullError):
                await publish(channel, self._name, letter.body, properties)
                copied.append(letter)

        for start in range(0, len(letters), _COPIES_IN_FLIGHT):
            batch = letters[start : start + _COPIES_IN_FLIGHT]
            await self._confirmed(asyncio.gather(*(spawn(copy(letter)) for letter in batch)))
        return copied

    def _is_new(self, letter: DeadLetter) -> bool:
        return (letter.properties.headers or {}).get(COPY_ID) != self._run_id

    async def _confirmed(self, publishing: Awaitable[object]) -> None:
        try:
            await asyncio.wait_for(publishing, _CONFIRM_SECONDS)
        except TimeoutError:
            raise FormatterError(
                f"the broker has confirmed nothing for {_CONFIRM_SECONDS} s"
            ) from None
