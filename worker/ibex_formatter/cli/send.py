"""Stream requests through the broker, a bounded number at a time, and report them in order."""

import asyncio
import contextlib
import math
import os
import sys
import threading
import time
from typing import IO

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from .. import config
from ..amqp.tasks import spawn
from ..client.reconnecting_rpc import ReconnectingRpc
from ..client.rpc_request import RpcRequest
from ..errors import FormatterError
from ..limits import MAX_TIMEOUT_SECONDS
from ..wire.correlation import new_correlation_id
from .exits import Exit, Failure
from .on_broker import run_on_broker
from .output import tell
from .report import Report, json_option
from .request_files import file_argument, requests_in

_WINDOW = 64

_InFlight = tuple[str, int, asyncio.Task[bytes]]  # a request's place, its size and its reply


@click.command("send")
@file_argument
@json_option
@click.option(
    "--timeout",
    type=click.FloatRange(0, MAX_TIMEOUT_SECONDS, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for each reply.",
)
def command(file: IO[bytes], as_json: bool, timeout: float) -> Exit:
    """Send requests to the workers, and print their replies in order.

    FILE and the output are as for `format`. Requests are sent as they are read, so FILE may be a
    pipe that stays open. Stops with exit 3 at the first request that gets no reply.

    \b
    Example:
      ibex-formatter send --json requests.jsonl > replies.jsonl
    """
    if math.isnan(timeout):
        raise click.BadParameter("must be a number", param_hint="--timeout")
    settings, report = config.load(config.Settings), Report(as_json)
    run_on_broker(_send_all(settings, file, report, timeout), settings)
    return report.exit_code


async def _send_all(
    settings: config.Settings, file: IO[bytes], report: Report, timeout: float
) -> None:
    loop, rpc = asyncio.get_running_loop(), ReconnectingRpc(settings)
    in_flight: asyncio.Queue[_InFlight | Exception | None] = asyncio.Queue()
    window = threading.Semaphore(_WINDOW)
    file_size = os.fstat(file.fileno()).st_size if file.seekable() else None

    def send(place: str, body: bytes) -> None:
        request = RpcRequest(body, timeout, new_correlation_id(), {})
        in_flight.put_nowait((place, len(body), spawn(rpc.send(request))))

    def read() -> None:
        """Runs on a daemon thread, since a read from an open pipe cannot be cancelled."""
        failure = None
        try:
            for place, body in requests_in(file):
                window.acquire()
                loop.call_soon_threadsafe(send, place, body)
        except Exception as error:
            failure = error
        with contextlib.suppress(RuntimeError):  # the command has ended, and its loop is closed
            loop.call_soon_threadsafe(in_flight.put_nowait, failure)

    await rpc.connect()
    started = time.monotonic()
    try:
        threading.Thread(target=read, daemon=True).start()
        with _progress_bar() as bar:
            progress = bar.add_task("", total=file_size)
            while (item := await in_flight.get()) is not None:
                if isinstance(item, Exception):
                    raise item
                place, size, reply = item
                try:
                    # Print on a thread, since a pager can block the write.
                    await asyncio.to_thread(report.add, place, await reply)
                except FormatterError as error:
                    raise Failure(f"{place}: {error}", Exit.BROKER) from None
                window.release()
                answered = f"{report.formatted + report.refused:,} answered"
                bar.update(progress, advance=size, description=answered)
    finally:
        await rpc.close()
    seconds = time.monotonic() - started
    tell(f"{report.formatted:,} formatted, {report.refused:,} refused, in {seconds:.1f} s")


def _progress_bar() -> Progress:
    return Progress(
        BarColumn(),
        TextColumn("{task.description}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        # Replies on the same terminal are progress enough, and a bar would garble them.
        disable=not sys.stderr.isatty() or sys.stdout.isatty(),
    )
