"""`dlq list`, `dlq replay` and `dlq purge`."""

import asyncio
import base64
import json
import sys
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import TypeVar

import click

from .. import config
from ..dead_letters import DeadLetter, DeadQueue
from ..observe.redaction import printable
from .exits import Exit, Failure
from .on_broker import run_on_broker
from .output import tell, write_line

_T = TypeVar("_T")
_ROW = "{:<38} {:<17} {:>16} {:>10}  {}"


def _on_dead_queue(action: Callable[[DeadQueue], Awaitable[_T]]) -> _T:
    async def act() -> _T:
        async with DeadQueue.open(settings) as queue:
            return await action(queue)

    settings = config.load(config.Settings)
    return run_on_broker(act(), settings)


@click.group("dlq")
def command() -> None:
    """List, replay or purge dead letters: requests that could not be answered.

    \b
    Example, after a caller named a reply queue that did not exist:
      ibex-formatter dlq list
      ibex-formatter dlq replay --reply-to ibex.context.formatted
    """


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option("--bodies", is_flag=True, help="Print the requests too. They hold personal data.")
def list_(as_json: bool, bodies: bool) -> None:
    """Show each dead letter's correlation id, reason, age, size and reply_to. Changes nothing."""

    async def show(queue: DeadQueue) -> None:
        count = 0
        async for letter in queue.letters():
            if not count and not as_json:
                write_line(
                    _ROW.format("CORRELATION ID", "REASON", "AGE", "BYTES", "REPLY TO").encode()
                )
            line = (_as_json if as_json else _as_row)(letter, bodies)
            await asyncio.to_thread(write_line, line.encode())  # a pager may block it
            count += 1
        if not as_json:
            tell(_letters(count))

    _on_dead_queue(show)


def _letters(count: int) -> str:
    return f"{count:,} dead letter{'' if count == 1 else 's'}"


def _age(letter: DeadLetter) -> int | None:
    return None if letter.died_at is None else max(0, int(time.time() - max(0, letter.died_at)))


def _as_row(letter: DeadLetter, with_body: bool) -> str:
    age = "-" if (seconds := _age(letter)) is None else str(timedelta(seconds=seconds))
    name, reason = printable(letter.correlation_id or "-"), printable(letter.reason)
    row = _ROW.format(name, reason, age, f"{len(letter.body):,}", printable(letter.reply_to or "-"))
    return (
        f"{row}\n  {printable(letter.body.decode(errors='surrogateescape'))}" if with_body else row
    )


def _as_json(letter: DeadLetter, with_body: bool) -> str:
    record = {
        "correlation_id": letter.correlation_id and printable(letter.correlation_id),
        "reason": letter.reason,
        "age_seconds": _age(letter),
        "size_bytes": len(letter.body),
        "reply_to": letter.reply_to and printable(letter.reply_to),
    }
    if with_body:
        try:
            record["body"] = letter.body.decode()
        except UnicodeDecodeError:
            record["body_base64"] = base64.b64encode(letter.body).decode()
    return json.dumps(record, ensure_ascii=False)


@command.command()
@click.argument("correlation_ids", nargs=-1, metavar="[CORRELATION_ID]...")
@click.option("--reply-to", metavar="QUEUE", help="Send the replies to this queue instead.")
@click.option("--expired", is_flag=True, help="Replay expired requests too.")
def replay(correlation_ids: tuple[str, ...], reply_to: str | None, expired: bool) -> Exit:
    """Put dead letters back on the request queue: all, or those with these correlation ids.

    Expired requests stay unless you ask, since their callers have stopped waiting. It is safe to
    interrupt: at worst the last few are answered twice. Exits 1 if an id you gave was not
    replayed. It does not wait for the workers: a request that fails again shows in `dlq list`.
    """
    if reply_to is not None and not 0 < len(reply_to.encode(errors="surrogateescape")) < 256:
        raise click.BadParameter("must be 1 to 255 bytes", param_hint="--reply-to")
    wanted, missed = set(correlation_ids), set(correlation_ids)

    async def put_back(queue: DeadQueue) -> None:
        replayed = left = 0
        async for letter in queue.letters():
            name = printable(letter.correlation_id or "")
            if wanted and name not in wanted:
                continue
            if letter.reason == "expired" and not expired:
                left += 1
                continue
            await queue.replay(letter, reply_to)
            replayed += 1
            missed.discard(name)
        hint = f"; left {left:,} expired (--expired replays them)" if left else ""
        tell(f"replayed {_letters(replayed)}{hint}")

    _on_dead_queue(put_back)
    for name in sorted(missed):
        tell(f"not replayed: {name} (no such dead letter, or it has expired)")
    return Exit.INCOMPLETE if missed else Exit.OK


@command.command()
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def purge(yes: bool) -> Exit:
    """Delete every dead letter, for good. Asks first."""
    if not yes:
        # Ask while no connection is open, since waiting for the answer would stop its heartbeats.
        count = _on_dead_queue(lambda queue: queue.count())
        try:
            agreed = count and click.confirm(f"Delete {_letters(count)} for good?", err=True)
        except click.Abort:
            if sys.stdin.isatty():
                raise
            raise Failure("nobody answered; pass --yes to purge unasked", Exit.USAGE) from None
        if not agreed:
            tell("deleted nothing")
            return Exit.INCOMPLETE if count else Exit.OK
    tell(f"deleted {_letters(_on_dead_queue(lambda queue: queue.purge()))}")
    return Exit.OK
