"""Notice that our node can no longer serve the request queue, as when it is cut from its peers.

Such a node keeps its connections, and answers a declare from what it last knew. To a consumer it
looks like an empty queue. So while no request comes, we ask for something that a majority of the
queue's nodes must agree to: a second consumer, of a lower priority than the real one.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import cast

from aiormq import Channel
from aiormq.abc import DeliveredMessage

from ..amqp.connection import BrokerConnection, address
from ..amqp.errors import QueueSilentError
from ..amqp.tasks import StartTask
from .window import Window

_ASK_SECONDS = 2
# Asks are counted, not seconds, so that a pause of our own is not blamed on the node. Replacing a
# frozen leader takes up to 11 s, and we wait that out unless our own node is the one that is mute.
_ASKS_UNTIL_NOT_READY = 6
_ASKS_UNTIL_LEAVING = 7
_ASKS_UNTIL_LEAVING_IF_MUTE = 4
_CONSUMER_TAG = "formatter-probe"

_Serve = Callable[[DeliveredMessage], Awaitable[None]]


class NodeWatch:
    def __init__(self, inbound: BrokerConnection, queue: str, start: StartTask) -> None:
        self._inbound = inbound
        self._queue = queue
        self._start = start
        self._idle_channels: list[Channel] = []
        self._left_to_open = inbound.max_channels - 1  # less the real consumer's
        self._unanswered = 0
        self._is_mute = False  # it does not even answer what needs no other node
        self._error = QueueSilentError(queue, address(inbound.url))

    def problem(self) -> str | None:
        return str(self._error) if self._unanswered >= _ASKS_UNTIL_NOT_READY else None

    async def run(self, window: Window, serve: _Serve) -> None:
        """Raise when it is time to leave the node."""
        while True:
            settled = window.acks.settled
            is_receiving = await self._inbound.is_busy_during(_ASK_SECONDS)
            if window.acks.settled > settled or window.is_full():  # which explains the silence
                self._unanswered = 0
            elif not is_receiving:
                limit = _ASKS_UNTIL_LEAVING_IF_MUTE if self._is_mute else _ASKS_UNTIL_LEAVING
                if self._unanswered >= limit:
                    raise self._error
                self._unanswered += 1
                if self._idle_channels or self._left_to_open > 0:
                    self._start(self._ask(serve))

    async def _ask(self, serve: _Serve) -> None:
        self._is_mute = True
        channel = await self._idle_channel()
        await channel.basic_qos(prefetch_count=1)
        self._is_mute = False
        taken: asyncio.Queue[DeliveredMessage] = asyncio.Queue()
        await channel.basic_consume(
            self._queue, taken.put, consumer_tag=_CONSUMER_TAG, arguments={"x-priority": -1}
        )
        await channel.basic_cancel(_CONSUMER_TAG)
        if taken.empty():
            self._unanswered = 0
        else:
            # The window has just filled, or else the queue has forgotten our real consumer.
            # Giving the request back would count against its delivery limit.
            request = taken.get_nowait()
            await serve(request)
            await channel.basic_ack(cast(int, request.delivery_tag))
        self._idle_channels.append(channel)

    async def _idle_channel(self) -> Channel:
        """An ask that went to a frozen leader blocks its channel long after the election.

        None is ever closed. If the answer to a close is 5 s late, aiormq sends a second one, over
        which the broker ends the connection.
        """
        if self._idle_channels:
            return self._idle_channels.pop()
        self._left_to_open -= 1
        return await self._inbound.channel(confirms=False)
