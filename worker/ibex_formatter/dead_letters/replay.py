"""Move dead letters back to the request queue."""

import secrets

from aiormq import Channel
from aiormq.exceptions import AMQPChannelError, ChannelAccessRefused, ChannelNotFoundEntity

from ..amqp.letters import as_request
from ..amqp.publishing import DIRECT_REPLY_PREFIX, publish
from .letter import DeadLetter
from .session import DlqSession, confirmed_in_time


class Replayer:
    def __init__(self, session: DlqSession) -> None:
        self._session = session
        self._channel: Channel | None = None
        self._exists: dict[str, bool | None] = {}
        self._replay_id = secrets.token_hex(8)

    async def replay(self, letter: DeadLetter, reply_to: str | None) -> None:
        session = self._session
        channel = self._channel = self._channel or await session.outbound.channel()
        properties = as_request(letter.properties(), reply_to, self._replay_id)
        await confirmed_in_time(publish(channel, session.settings.queue, letter.body, properties))
        await session.queue.remove(letter)

    async def reply_queue_exists(self, queue: str) -> bool | None:
        """None if this user may not ask. From RabbitMQ 4.2.6, that needs a right on the queue."""
        if queue.startswith(DIRECT_REPLY_PREFIX):
            return False  # the caller has disconnected or timed out by now
        if queue not in self._exists:
            try:
                await self._session.declare(queue, passive=True)
                self._exists[queue] = True
            except ChannelNotFoundEntity:
                self._exists[queue] = False
            except ChannelAccessRefused:
                self._exists[queue] = None
            except (AMQPChannelError, ValueError):
                # It is another connection's exclusive queue, or a valid name that pamqp refuses.
                self._exists[queue] = True
        return self._exists[queue]
