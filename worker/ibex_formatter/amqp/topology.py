"""The three queues.

Their arguments are a stored format: the broker refuses to declare an existing queue with any
others, so changing one here would stop every deployed worker.
"""

from typing import Final

from aiormq import Channel
from aiormq.exceptions import ChannelNotFoundEntity, ChannelPreconditionFailed
from pamqp.common import FieldTable

from ..config import PREFIX, Settings
from ..errors import FormatterError, QueueNotFoundError
from .errors import translate

KEEP_SECONDS: Final = 7 * 24 * 60 * 60  # dead letters, and replies that nobody reads
_DELIVERY_LIMIT = 20
# Listing or reading a message counts as a delivery. RabbitMQ 3 does not take -1 for "no limit".
_NO_DELIVERY_LIMIT = 2**31 - 1


def queue_arguments(settings: Settings) -> dict[str, FieldTable]:
    store: FieldTable = {"x-queue-type": settings.queue_type, "x-message-ttl": KEEP_SECONDS * 1000}
    requests: FieldTable = {
        "x-queue-type": settings.queue_type,
        "x-dead-letter-exchange": "",
        "x-dead-letter-routing-key": settings.dead_queue,
    }
    if settings.queue_type == "quorum":
        store["x-delivery-limit"] = _NO_DELIVERY_LIMIT
        requests["x-delivery-limit"] = _DELIVERY_LIMIT
        requests["x-dead-letter-strategy"] = "at-least-once"
        requests["x-overflow"] = "reject-publish"  # without it the strategy has no effect
    # The request queue comes last, so that no request exists before its destinations do.
    return {settings.dead_queue: store, settings.reply_queue: store, settings.queue: requests}


async def prepare_queues(channel: Channel, settings: Settings) -> None:
    """Declare the queues or, where operators own them, check that they exist."""
    for name, arguments in queue_arguments(settings).items():
        try:
            await channel.queue_declare(
                name, durable=True, arguments=arguments, passive=not settings.declare
            )
        except ChannelNotFoundEntity as error:
            hint = "" if settings.declare else f"; create it, or unset {PREFIX}DECLARE"
            raise QueueNotFoundError(f"{translate(error)}{hint}") from None
        except ChannelPreconditionFailed as error:
            raise FormatterError(
                f"the queue {name} exists with other arguments ({translate(error)});"
                f" check {PREFIX}QUEUE_TYPE, or set {PREFIX}DECLARE=false to use it as it is"
            ) from None
