"""Publish a message, and wait for the broker to confirm it."""

import itertools
import secrets
from collections.abc import Iterator
from typing import Final

from aiormq import Channel
from aiormq.exceptions import DeliveryError, PublishError
from pamqp.commands import Basic

from ..errors import QueueFullError, QueueNotFoundError

DIRECT_REPLY_TO: Final = "amq.rabbitmq.reply-to"
DIRECT_REPLY_PREFIX: Final = f"{DIRECT_REPLY_TO}."
PERSISTENT: Final = 2
# A header, in Unix milliseconds. RabbitMQ uses this name when it is set to stamp messages itself.
SENT_AT: Final = "timestamp_in_ms"


def message_ids() -> Iterator[str]:
    """Ids that never repeat: aiormq confuses the confirms of two messages that share one."""
    return map(f"{secrets.token_hex(8)}-{{}}".format, itertools.count())


async def publish(channel: Channel, queue: str, body: bytes, properties: Basic.Properties) -> None:
    """Return once `queue` has the message."""
    # Some RabbitMQ versions return every mandatory direct reply, even one that they delivered.
    mandatory = not queue.startswith(DIRECT_REPLY_PREFIX)
    try:
        await channel.basic_publish(
            body, routing_key=queue, properties=properties, mandatory=mandatory, wait=False
        )
    except DeliveryError as error:
        # The traceback and the confirm refer to each other, which would keep the body in memory.
        error.__traceback__ = None
        if isinstance(error, PublishError):
            raise QueueNotFoundError(f"the queue {queue} does not exist") from None
        raise QueueFullError(f"the queue {queue} is full, or its node is down") from None


def oldest_unconfirmed(channel: Channel) -> int | None:
    """The delivery tag of the publish that has waited longest, or None if all are confirmed."""
    # aiormq keeps each publish's future here until the broker answers, even if we have failed it.
    return next(iter(channel.confirmations), None)


def fail_unconfirmed(channel: Channel, error_type: type[Exception]) -> None:
    """Make every waiting publish raise. The broker may still deliver those messages."""
    for confirm in channel.confirmations.values():
        if not confirm.done():
            confirm.set_exception(error_type())
