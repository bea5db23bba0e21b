"""`dlq list`, `dlq replay` and `dlq purge`."""

import math
import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

import click

from .. import config
from ..dead_letters.borrowing import borrow_letters
from ..dead_letters.queue import DeadLetter
from ..dead_letters.replay import Replayer
from ..dead_letters.session import DlqSession, open_session
from ..observe.redaction import printable
from ..wire.correlation import request_id_of
from . import letter_rows
from .exits import Exit, Failure
from .on_broker import run_on_broker
from .output import tell, write_line

_T = TypeVar("_T")
_NO_REPLY_QUEUE = "whose reply queue does not exist (create it, or give --reply-to)"
_DAY_SECONDS = 24 * 60 * 60


def _in_session(action: Callable[[DlqSession], Awaitable[_T]]) -> _T:
    async def act() -> _T:
        async with open_session(settings, lambda problem: tell(f"warning: {problem}")) as session:
            return await action(session)

    settings = config.load(config.Settings)
    return run_on_broker(act(), settings)


@dataclass
class _Selection:
    ids: set[str]
    reasons: set[str]
    keep_seconds: float | None

    def among(self, letters: list[DeadLetter]) -> list[DeadLetter]:
        return [
            letter
            for letter in letters
            if (not self.ids or self.ids & _names(letter))
            and (not self.reasons or letter.reason in self.reasons)
        ]

    async def read(self, session: DlqSession) -> list[DeadLetter]:
        async with borrow_letters(session, self.keep_seconds) as letters:
            return self.among(letters)

    def report_missing(self, handled: list[DeadLetter], verb: str) -> Exit:
        missing = self.ids.difference(*map(_names, handled))
        for name in sorted(missing):
            tell(f"not {verb}: {name}")
        return Exit.INCOMPLETE if missing else Exit.OK


def _selecting(action: Callable[..., _T]) -> Callable[..., _T]:
    """Give a command the arguments that choose letters, as one `_Selection`."""

    @click.argument("ids", nargs=-1, metavar="[CORRELATION_ID]...")
    @click.option("--reason", multiple=True, help="Only letters with this reason. May be repeated.")
    @click.option(
        "--keep-days",
        type=click.FloatRange(0, 3650, min_open=True),
        metavar="DAYS",
        help="The queue's time limit on a letter, where you have made it other than 7 days.",
    )
    @wraps(action)
    def command(
        ids: tuple[str, ...], reason: tuple[str, ...], keep_days: float | None, **options: Any
    ) -> _T:
        if keep_days and math.isnan(keep_days):
            raise click.BadParameter("must be a number", param_hint="--keep-days")
        selection = _Selection(set(ids), set(reason), keep_days and keep_days * _DAY_SECONDS)
        return action(selection, **options)

    return command


@click.group("dlq")
def command() -> None:
    """List, replay or purge dead letters: requests that could not be answered.

    Each acts on all letters, or on those with the ids and reasons that you give. An id is a
    correlation id, or the request_id given to a Python client. The other letters keep their order
    and their time of deletion. An interruption can leave duplicates.

    \b
    Example, after a caller named a reply queue that did not exist:
      ibex-formatter dlq list
      ibex-formatter dlq replay --reason reply_unroutable --reply-to ibex.context.formatted
    """


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option("--bodies", is_flag=True, help="Print the requests too. They hold personal data.")
@_selecting
def list_(selection: _Selection, as_json: bool, bodies: bool) -> None:
    """Show each dead letter's correlation id, reason, age, size and reply_to."""
    letters = _in_session(selection.read)  # printed afterwards, since a pager may block
    if letters and not as_json:
        write_line(letter_rows.HEADING.encode())
    show = letter_rows.as_json if as_json else letter_rows.as_row
    for letter in letters:
        write_line(show(letter, bodies).encode())
    if not as_json:
        by_reason = Counter(letter.reason for letter in letters).most_common()
        counts = ", ".join(f"{count:,} {reason}" for reason, count in by_reason)
        tell(_letters(len(letters)) + (counts and f": {counts}"))


def _names(letter: DeadLetter) -> set[str]:
    correlation_id = printable(letter.correlation_id or "")
    return {correlation_id, request_id_of(correlation_id)}


def _letters(count: int) -> str:
    return f"{count:,} dead letter{'' if count == 1 else 's'}"


@command.command()
@click.option("--reply-to", metavar="QUEUE", help="Send the replies to this queue instead.")
@click.option("--expired", is_flag=True, help="Replay expired requests too.")
@_selecting
def replay(selection: _Selection, reply_to: str | None, expired: bool) -> Exit:
    """Put dead letters back on the request queue.

    Expired requests stay unless you ask, since their callers have stopped waiting. So do requests
    whose reply queue is gone; then, or if an id you gave was not replayed, it exits 1. It does not
    wait for the workers: a request that fails again shows in `dlq list`.
    """
    if reply_to is not None and not 0 < len(reply_to.encode(errors="surrogateescape")) < 256:
        raise click.BadParameter("must be 1 to 255 bytes", param_hint="--reply-to")
    expired = expired or "expired" in selection.reasons

    async def send_again(session: DlqSession) -> Exit:
        replayer = Replayer(session)
        replayed, stale, unroutable = [], 0, 0
        await session.check_publishing()
        async with borrow_letters(session, selection.keep_seconds) as letters:
            for letter in selection.among(letters):
                destination = reply_to or letter.reply_to
                if letter.reason == "expired" and not expired:
                    stale += 1
                elif destination and not await replayer.reply_queue_exists(destination):
                    unroutable += 1
                else:
                    await replayer.replay(letter, reply_to)
                    replayed.append(letter)
        tell(
            f"replayed {_letters(len(replayed))}"
            + (f"; left {stale:,} expired (--expired replays them)" if stale else "")
            + (f"; left {unroutable:,} {_NO_REPLY_QUEUE}" if unroutable else "")
        )
        code = selection.report_missing(replayed, "replayed")
        return Exit.INCOMPLETE if unroutable else code

    return _in_session(send_again)


@command.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@_selecting
def purge(selection: _Selection, yes: bool) -> Exit:
    """Delete dead letters, for good. Asks first. Exits 1 if an id you gave was not found."""
    everything = not selection.ids and not selection.reasons

    async def count(session: DlqSession) -> int:
        return await session.queue.count() if everything else len(await selection.read(session))

    async def delete(session: DlqSession) -> Exit:
        if everything:
            tell(f"deleted {_letters(await session.queue.purge())}")
            return Exit.OK
        async with borrow_letters(session, selection.keep_seconds) as letters:
            for letter in (chosen := selection.among(letters)):
                await session.queue.remove(letter)
        tell(f"deleted {_letters(len(chosen))}")
        return selection.report_missing(chosen, "found")

    if not yes:
        # Ask while no connection is open, since waiting for the answer would stop its heartbeats.
        found = _in_session(count)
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
