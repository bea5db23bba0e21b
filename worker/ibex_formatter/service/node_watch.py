"""Notice that our node can no longer serve the request queue, as when it is cut from its peers.

Such a node keeps its connections, and answers a declare from what it last knew. To a consumer it
looks like an empty queue. So while no request comes, we ask for something that a majority of the
queue's nodes must agree to: a second consumer, whose priority is too low to get a request.
"""

import asyncio

from aiormq.abc import DeliveredMessage

from ..amqp.connection import BrokerConnection, address
from ..amqp.errors import QueueSilentError, translated_errors
from ..amqp.tasks import spawn
from .window import Window

_ASK_SECONDS = 2
# Asks are counted, not seconds, so that a pause of our own is not blamed on the node. Replacing a
# frozen leader takes up to 11 s, and we wait that out unless our own node is the one that is mute.
_ASKS_UNTIL_NOT_READY = 6
_ASKS_UNTIL_LEAVING = 7
_ASKS_UNTIL_LEAVING_IF_MUTE = 4


class NodeWatch:
    def __init__(self, inbound: BrokerConnection, queue: str) -> None:
        self._inbound = inbound
        self._queue = queue
        self._unanswered = 0
        self._is_mute = False  # it does not even open a channel
        self._error = QueueSilentError(queue, address(inbound.url))

    def problem(self) -> str | None:
        return str(self._error) if self._unanswered >= _ASKS_UNTIL_NOT_READY else None

    async def run(self, window: Window) -> None:
        """Raise when it is time to leave the node."""
        asking: set[asyncio.Task[None]] = set()
        while True:
            settled = window.acks.settled
            await asyncio.sleep(_ASK_SECONDS)
            # A full window explains the silence, and our second consumer would get a request.
            if window.acks.settled > settled or window.is_full():
                self._unanswered = 0
                continue
            limit = _ASKS_UNTIL_LEAVING_IF_MUTE if self._is_mute else _ASKS_UNTIL_LEAVING
            if self._unanswered >= limit:
                raise self._error
            self._unanswered += 1
            # Each ask has its own channel, since one that went to a frozen leader blocks its
            # channel long after the election.
            asking = {ask for ask in asking if not ask.done()}
            if len(asking) < self._inbound.max_channels - 1:
                asking.add(spawn(self._ask()))

    async def _ask(self) -> None:
        # If this consumer does get a request, the queue has forgotten our real one.
        taken: asyncio.Queue[DeliveredMessage] = asyncio.Queue()
        with translated_errors():
            self._is_mute = True
            channel = await self._inbound.channel(confirms=False)
            self._is_mute = False
            await channel.basic_qos(prefetch_count=1)
            await channel.basic_consume(self._queue, taken.put, arguments={"x-priority": -1})
            await channel.close()
        if taken.empty():
            self._unanswered = 0
