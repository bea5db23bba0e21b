"""Find another way to the queue when a connection's requests go unconfirmed.

The node may be frozen or cut off, or the queue may only be electing a leader. Moving during an
election does harm, since a channel whose first publish went to a frozen leader stays blocked for a
minute. So we stay, try a copy of one request on each node in turn, and move when one is confirmed.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from ..amqp.connection import current_urls
from ..amqp.tasks import cancel_all, spawn
from ..config import BrokerSettings
from ..errors import ConnectionLostError
from .rpc_connection import RpcConnection, SendAgainError
from .rpc_request import RpcRequest

_SECONDS_UNTIL_TRIALS = 3
_SECONDS_UNTIL_RECONNECTING = 15


@dataclass(repr=False)
class SilenceWatch:
    settings: BrokerSettings
    connection: RpcConnection
    move_to: Callable[[RpcConnection], None]

    async def run(self) -> None:
        """Return once the connection has failed."""
        trials: list[asyncio.Task[None]] = []
        connection = self.connection
        try:
            while connection.failure is None:
                # Turns are counted, so that a loop that the caller blocks is not taken for silence.
                if not await self._is_silent_for_a_second():
                    connection.silent_seconds = 0
                    await cancel_all(trials)
                    trials.clear()
                    continue
                connection.silent_seconds += 1
                request = connection.unconfirmed_request()
                if connection.silent_seconds >= _SECONDS_UNTIL_RECONNECTING:
                    connection.fail(ConnectionLostError(connection.hold_up()))
                elif connection.silent_seconds >= _SECONDS_UNTIL_TRIALS and request:
                    trials.append(spawn(self._try_node(len(trials), request)))
        finally:
            await cancel_all(trials)

    async def _is_silent_for_a_second(self) -> bool:
        oldest = self.connection.oldest_unconfirmed()
        broker = self.connection.broker
        if await broker.is_busy_during(1) or oldest is None:
            return False
        return oldest == self.connection.oldest_unconfirmed() and not await broker.is_blocked()

    async def _try_node(self, turn: int, request: RpcRequest) -> None:
        silent = self.connection
        oldest = silent.oldest_unconfirmed()
        urls = current_urls(self.settings, after=silent.broker.url)
        spare = await RpcConnection.open([urls[turn % len(urls)]], self.settings.queue, len(urls))
        try:
            await spare.publish(request)
            if silent.failure is None and silent.oldest_unconfirmed() == oldest:
                self.move_to(spare)
                spare = silent
        finally:
            spare.fail(SendAgainError(silent.hold_up()))
            await spare.close()
