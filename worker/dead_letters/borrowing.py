"""Read the dead letters without using up their deliveries or changing their order.

Reading a message counts as a delivery, and a policy that we cannot see may drop it after a few. So
we never requeue a letter: we store a copy, and only then acknowledge the original. One ack covers
all the originals, so an interruption leaves every one of them in order, ahead of any copies.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiormq.exceptions import AMQPChannelError, ChannelAccessRefused

from ..amqp.connection import flush_acks
from ..amqp.errors import FormatterError, QueueFullError
from ..amqp.letters import COPY_ID, as_copy
from ..amqp.publishing import publish
from ..amqp.tasks import spawn
from ..amqp.topology import KEEP_SECONDS, queue_arguments
from .queue import DeadLetter
from .session import DlqSession, confirmed_in_time

_COPIES_IN_FLIGHT = 200
_ATTEMPTS_TO_SORT = 3


@asynccontextmanager
async def borrow_letters(
    session: DlqSession, keep_seconds: float | None
) -> AsyncIterator[list[DeadLetter]]:
    """Yield every letter now in the queue, in order. Afterwards, put back those not removed."""
    queue = session.queue
    if not await queue.count():
        yield []
        return
    try:
        await session.check_publishing()
    except FormatterError as error:
        session.warn(f"{error}; so this reading counts against any delivery limit of {queue.name}")
        yield await queue.take_all()
    else:
        keep_seconds = keep_seconds or await _known_lifetime(session)
        letters = await queue.take_all()
        try:
            yield letters
        except Exception:
            await _put_back(session, letters, keep_seconds)
            raise
        await _put_back(session, letters, keep_seconds)
    await flush_acks(queue.channel, queue.name)


async def _known_lifetime(session: DlqSession) -> float | None:
    """Seven days if the queue has our arguments. Declaring it with them fails if it has others."""
    name, settings = session.queue.name, session.settings
    try:
        await session.declare(name, durable=True, arguments=queue_arguments(settings)[name])
        return KEEP_SECONDS
    except AMQPChannelError as error:
        if isinstance(error, ChannelAccessRefused) and settings.declare:
            return KEEP_SECONDS  # we may not check, but the workers declared it with ours
    session.warn(
        f"{name} may not have our arguments, so any time limit on its letters"
        " starts again; --keep-days prevents that"
    )
    return None


async def _put_back(
    session: DlqSession, letters: list[DeadLetter], keep_seconds: float | None
) -> None:
    def is_new(letter: DeadLetter) -> bool:
        return (letter.properties.headers or {}).get(COPY_ID) != session.run_id

    queue = session.queue
    for attempts_left in reversed(range(_ATTEMPTS_TO_SORT)):
        kept = [letter for letter in letters if not letter.is_removed]
        copied = await _store_copies(session, kept, keep_seconds)
        if len(copied) < len(kept):
            for letter in copied:
                await queue.remove(letter)
            session.warn(
                f"{queue.name} is full, so {len(kept) - len(copied):,} letters go to its front,"
                " and this reading counts against any delivery limit"
            )
            return
        if not kept:
            return
        await queue.remove_at_once(kept)
        if await queue.count() <= len(kept):
            return
        # New letters came in among the copies, so move them to the back. Letters expire only from
        # the head of a queue, and an old one behind a new one would be kept too long.
        if attempts_left:
            letters = sorted(await queue.take_all(), key=is_new)
    session.warn("letters kept arriving, so some may be out of order and kept longer")


async def _store_copies(
    session: DlqSession, letters: list[DeadLetter], keep_seconds: float | None
) -> list[DeadLetter]:
    """Return the letters whose copies the queue took."""
    channel, copied = await session.outbound.channel(), []
    frame_max = channel.connection.connection_tune.frame_max

    async def copy(letter: DeadLetter) -> None:
        properties = as_copy(letter.properties, session.run_id, keep_seconds, frame_max)
        with suppress(QueueFullError):
            await publish(channel, session.queue.name, letter.body, properties)
            copied.append(letter)

    for start in range(0, len(letters), _COPIES_IN_FLIGHT):
        batch = letters[start : start + _COPIES_IN_FLIGHT]
        await confirmed_in_time(asyncio.gather(*(spawn(copy(letter)) for letter in batch)))
    return copied
