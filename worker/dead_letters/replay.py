"""Move dead letters back to the request queue."""

from aiormq import Channel
from aiormq.exceptions import AMQPChannelError, ChannelNotFoundEntity

from ..amqp.letters import as_request
from ..amqp.publishing import DIRECT_REPLY_PREFIX, publish
from .queue import DeadLetter
from .session import DlqSession, confirmed_in_time


class Replayer:
    def __init__(self, session: DlqSession) -> None:
        self._session = session
        self._channel: Channel | None = None
        self._exists: dict[str, bool] = {}

    async def replay(self, letter: DeadLetter, reply_to: str | None) -> None:
        session = self._session
        channel = self._channel = self._channel or await session.outbound.channel()
        properties = as_request(letter.properties, reply_to, session.run_id)
        await confirmed_in_time(publish(channel, session.settings.queue, letter.body, properties))
        await session.queue.remove(letter)

    async def reply_queue_exists(self, queue: str) -> bool:
        """Assume that it does if the broker will not say, as for another's exclusive queue."""
        if queue.startswith(DIRECT_REPLY_PREFIX):
            return False  # the caller has disconnected or timed out by now
        if queue not in self._exists:
            try:
                await self._session.declare(queue, passive=True)
                self._exists[queue] = True
            except (AMQPChannelError, ValueError) as error:  # pamqp refuses some valid names
                self._exists[queue] = not isinstance(error, ChannelNotFoundEntity)
        return self._exists[queue]
