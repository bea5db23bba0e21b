"""Read the dead letters without using up their deliveries or changing their order.

Reading a message counts as a delivery, and a policy that we cannot see may drop it after a few. So
we store a copy of each letter, and only then acknowledge the original. One ack covers all the
originals, so a command that is killed leaves every one of them in order, ahead of any copies.
Each copy names its original, and whoever holds the original drops the copy.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager

from aiormq import Channel
from aiormq.exceptions import AMQPChannelError, ChannelAccessRefused

from ..amqp.letters import as_copy
from ..amqp.publishing import publish
from ..amqp.tasks import spawn
from ..amqp.topology import KEEP_SECONDS, queue_arguments
from ..errors import FormatterError, QueueFullError
from .letter import DeadLetter
from .session import DlqSession, confirmed_in_time

_COPIES_IN_FLIGHT = 200
_BYTES_IN_FLIGHT = 2**22  # a body is in memory several times over while it is being sent
_ATTEMPTS_TO_COPY = 3


@asynccontextmanager
async def borrow_letters(
    session: DlqSession,
    keep_seconds: float | None,
    choose: Callable[[DeadLetter], bool],
    *,
    delete: bool = False,
) -> AsyncIterator[list[DeadLetter]]:
    """Yield the chosen letters, in order. Afterwards, put back all that were not removed.

    With `delete`, the chosen letters are removed, and their bodies are never held in memory.
    The list grows if more letters arrive while the others are put back.
    """
    queue = session.queue
    await queue.check_unused()
    if not await queue.count():
        yield []
        return
    try:
        await session.check_publishing()
    except FormatterError as error:
        session.warn(f"{error}; so this reading counts against any delivery limit of {queue.name}")
        may_copy = False
    else:
        keep_seconds = keep_seconds or await _known_lifetime(session)
        may_copy = True

    async def put_back() -> None:
        try:
            copied = await _copy_in_order(session, held, keep_seconds) if may_copy else []
        except FormatterError:
            await queue.unlock([])  # so that a letter that was replayed or deleted stays gone
            raise
        await queue.unlock(copied)

    held = _HeldLetters(session, choose, delete)
    await queue.lock(held.add)
    await held.take()
    try:
        yield held.chosen
    except Exception:
        await put_back()
        raise
    await put_back()


class _HeldLetters:
    """The letters that a command holds."""

    def __init__(
        self, session: DlqSession, choose: Callable[[DeadLetter], bool], delete: bool
    ) -> None:
        self._session = session
        self._choose = choose
        self._delete = delete
        self._letters: list[DeadLetter] = []
        self._digests: set[str] = set()
        self._spare_copies: list[DeadLetter] = []
        self._to_delete: list[DeadLetter] = []
        self.chosen: list[DeadLetter] = []

    def kept(self) -> list[DeadLetter]:
        return [letter for letter in self._letters if not letter.is_removed]

    def add(self, letter: DeadLetter) -> None:
        if letter.copy_of in self._digests:
            letter.forget_content()
            self._spare_copies.append(letter)
            return
        self._digests.add(letter.digest)
        self._letters.append(letter)
        if not self._session.is_stopping and self._choose(letter):
            self.chosen.append(letter)
            if self._delete:
                letter.forget_content()
                self._to_delete.append(letter)

    async def take(self) -> int:
        """Take what is in the queue, and return how many letters were deleted."""
        await self._session.queue.take(self.add)
        # Copies go first, or a kill could leave one behind in place of a deleted letter.
        for letter in self._spare_copies + self._to_delete:
            await self._session.queue.remove(letter)
        deleted = len(self._to_delete)
        self._spare_copies, self._to_delete = [], []
        return deleted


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


async def _copy_in_order(
    session: DlqSession, held: _HeldLetters, keep_seconds: float | None
) -> list[DeadLetter]:
    """Copy all the letters that stay, and return them. If they do not all fit, copy none."""
    queue, channel = session.queue, await session.outbound.channel()
    for attempts_left in reversed(range(_ATTEMPTS_TO_COPY)):
        # New letters must go behind the old ones. Letters expire only from the head of a queue,
        # so an old one behind a new one would be kept too long. This also drops our earlier copies.
        await held.take()
        kept = held.kept()
        try:
            await _store_copies(session, channel, kept, keep_seconds)
        except QueueFullError:
            made_room = await held.take()
            if made_room and attempts_left:
                continue
            session.warn(f"{queue.name} is full, so this reading counts against any delivery limit")
            return []
        if not kept or await queue.count() <= len(kept):
            return kept
    session.warn("letters kept arriving, so some may be out of order and kept longer")
    return kept


async def _store_copies(
    session: DlqSession, channel: Channel, letters: list[DeadLetter], keep_seconds: float | None
) -> None:
    frame_max = channel.connection.connection_tune.frame_max

    async def copy(letter: DeadLetter) -> None:
        cause = letter.reason, letter.died_at
        properties = as_copy(letter.properties(), letter.digest, cause, keep_seconds, frame_max)
        await publish(channel, session.queue.name, letter.body, properties)

    for batch in _batches(letters):
        copies = [spawn(copy(letter)) for letter in batch]
        # Wait for all before raising, so that no copy arrives after we have taken them back.
        await confirmed_in_time(asyncio.wait(copies))
        await asyncio.gather(*copies)


def _batches(letters: list[DeadLetter]) -> Iterator[list[DeadLetter]]:
    batch, size = [], 0
    for letter in letters:
        batch.append(letter)
        size += len(letter.body) + len(letter.header)
        if len(batch) == _COPIES_IN_FLIGHT or size >= _BYTES_IN_FLIGHT:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
