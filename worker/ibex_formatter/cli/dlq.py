"""`dlq list`, `dlq replay` and `dlq purge`."""

import asyncio
import signal
import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

import click

from .. import config
from ..dead_letters.borrowing import borrow_letters
from ..dead_letters.letter import DeadLetter
from ..dead_letters.queue import QueueBusyError
from ..dead_letters.replay import Replayer
from ..dead_letters.session import DlqSession, open_session
from . import letter_rows
from .exits import Exit, Failure
from .letter_selection import Selection, selecting
from .on_broker import on_signal, run_on_broker
from .output import tell, write_line

_T = TypeVar("_T")
_EXPIRED = "expired (--expired replays them)"
_NO_REPLY_QUEUE = "whose reply queue does not exist (create it, or give --reply-to)"
_HIDDEN_REPLY_QUEUE = (
    "whose reply queue this user may not look up (give their ids, and name it with --reply-to)"
)


def _in_session(action: Callable[[DlqSession], Awaitable[_T]]) -> _T:
    """Run `action`. While it holds letters, the first signal lets it put them back."""
    signals: list[int] = []

    def interrupt(session: DlqSession, cancel: Callable[[], object], signum: int) -> None:
        signals.append(signum)
        if session.is_stopping or not session.queue.has_been_locked:
            cancel()
        else:
            session.is_stopping = True
            tell("putting the letters back first; a second signal stops at once")

    async def act() -> _T:
        task = asyncio.current_task()
        assert task is not None
        async with open_session(settings, lambda problem: tell(f"warning: {problem}")) as session:
            for signum in (signal.SIGINT, signal.SIGTERM):
                on_signal(signum, partial(interrupt, session, task.cancel, signum))
            try:
                return await action(session)
            except QueueBusyError as error:
                raise Failure(str(error), Exit.INCOMPLETE) from None

    settings = config.load(config.Settings)
    try:
        result = run_on_broker(act(), settings)
    except click.Abort:
        raise click.exceptions.Exit(128 + (signals or [signal.SIGINT])[0]) from None
    if signals:
        tell("interrupted; the letters that stay are back in the queue")
        raise click.exceptions.Exit(128 + signals[0])
    return result


async def _read(selection: Selection, session: DlqSession) -> list[DeadLetter]:
    async with borrow_letters(session, selection.keep_seconds, selection.includes) as letters:
        return letters


@click.group("dlq")
def command() -> None:
    """List, replay or purge dead letters: requests that could not be answered.

    Each acts on all letters, or on those with the ids, reasons and metadata that you give. An id
    is a correlation id, or the request_id given to a Python client. The other letters keep their
    order and their time of deletion. Each exits 1 while another command holds letters.

    \b
    Example, after a caller named a reply queue that did not exist:
      ibex-formatter dlq list
      ibex-formatter dlq replay --reason reply_unroutable --reply-to ibex.context.formatted
    """


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option("--bodies", is_flag=True, help="Print the requests too. They hold personal data.")
@selecting
def list_(selection: Selection, as_json: bool, bodies: bool) -> None:
    """Show each dead letter's correlation id, reason, age, size and reply_to."""
    letters = _in_session(partial(_read, selection))  # printed later, since a pager may block
    if letters and not as_json:
        write_line(letter_rows.HEADING.encode())
    show = letter_rows.as_json if as_json else letter_rows.as_row
    for letter in letters:
        write_line(show(letter, bodies).encode())
    if not as_json:
        by_reason = Counter(letter.reason for letter in letters).most_common()
        counts = ", ".join(f"{count:,} {reason}" for reason, count in by_reason)
        tell(_letters(len(letters)) + (counts and f": {counts}"))
    selection.report_unreadable()


def _letters(count: int) -> str:
    return f"{count:,} dead letter{'' if count == 1 else 's'}"


@command.command()
@click.option("--reply-to", metavar="QUEUE", help="Send the replies to this queue instead.")
@click.option("--expired", is_flag=True, help="Replay expired requests too.")
@selecting
def replay(selection: Selection, reply_to: str | None, expired: bool) -> Exit:
    """Put dead letters back on the request queue.

    Expired requests stay unless you ask, since their callers have stopped waiting. So do requests
    whose reply queue is gone or cannot be looked up; then, or if an id you gave was not replayed,
    it exits 1. It does not wait for the workers: a request that fails again shows in `dlq list`.
    """
    if reply_to is not None and not 0 < len(reply_to.encode(errors="surrogateescape")) < 256:
        raise click.BadParameter("must be 1 to 255 bytes", param_hint="--reply-to")
    expired = expired or "expired" in selection.reasons

    async def obstacle_to(letter: DeadLetter, replayer: Replayer) -> str | None:
        if letter.reason == "expired" and not expired:
            return _EXPIRED
        destination = reply_to or letter.reply_to
        exists = await replayer.reply_queue_exists(destination) if destination else True
        if exists is None:
            # A wrong guess would make a new letter, kept for another week. Trust only the operator.
            return None if reply_to else _HIDDEN_REPLY_QUEUE
        return None if exists else _NO_REPLY_QUEUE

    async def send_again(session: DlqSession) -> Exit:
        replayer = Replayer(session)
        replayed, left = [], Counter[str]()
        await session.check_publishing()
        async with borrow_letters(session, selection.keep_seconds, selection.includes) as letters:
            for letter in letters:
                if session.is_stopping:
                    break
                if obstacle := await obstacle_to(letter, replayer):
                    left[obstacle] += 1
                else:
                    await replayer.replay(letter, reply_to)
                    replayed.append(letter)
        leaving = "".join(f"; left {count:,} {obstacle}" for obstacle, count in left.items())
        tell(f"replayed {_letters(len(replayed))}{leaving}")
        selection.report_unreadable()
        code = Exit.OK if session.is_stopping else selection.report_missing(replayed, "replayed")
        return Exit.INCOMPLETE if left.keys() - {_EXPIRED} else code

    return _in_session(send_again)


@command.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--all", "every_letter", is_flag=True, help="Delete every letter.")
@selecting
def purge(selection: Selection, yes: bool, every_letter: bool) -> Exit:
    """Delete dead letters, for good. Asks first. Exits 1 if an id you gave was not found.

    --yes needs ids, --reason, --metadata or --all. To erase one person's requests, use --metadata.
    """
    if every_letter and not selection.is_everything:
        raise click.UsageError("--all cannot be given with ids, --reason or --metadata")
    if yes and selection.is_everything and not every_letter:
        # Most likely `purge --yes $(lookup)`, with a lookup that found nobody.
        raise click.UsageError("--yes needs ids, --reason or --metadata; or --all for every letter")

    async def count(session: DlqSession) -> int:
        if not selection.is_everything:
            return len(await _read(selection, session))
        await session.queue.check_unused()
        return await session.queue.count()

    async def delete(session: DlqSession) -> Exit:
        if selection.is_everything:
            tell(f"deleted {_letters(await session.queue.purge())}")
            return Exit.OK
        borrowing = borrow_letters(session, selection.keep_seconds, selection.includes, delete=True)
        async with borrowing as deleted:
            pass
        tell(f"deleted {_letters(len(deleted))}")
        selection.report_unreadable()
        return Exit.OK if session.is_stopping else selection.report_missing(deleted, "found")

    if not yes:
        # Ask while no connection is open, since waiting for the answer would stop its heartbeats.
        found = _in_session(count)
        selection.report_unreadable()
        if not (found and _agrees(f"Delete {_letters(found)} for good?")):
            tell("deleted nothing")
            return Exit.INCOMPLETE if found else selection.report_missing([], "found")
    return _in_session(delete)


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise Failure("nobody answered; pass --yes to purge unasked", Exit.USAGE) from None
