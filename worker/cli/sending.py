"""Stream requests through the broker, a bounded number at a time, and report them in order."""

import asyncio
import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from worker.broker.caller import Caller
from worker.broker.errors import FormatterError
from worker.broker.tasks import spawn
from worker.cli.exits import Exit, Failure
from worker.cli.output import tell
from worker.cli.report import Report
from worker.cli.request_files import RequestFile, Source
from worker.config import Settings

_WINDOW = 64

_Call = tuple[Source, asyncio.Task[bytes]]


async def send_all(settings: Settings, file: RequestFile, report: Report, timeout: float) -> None:
    caller, handler = Caller(settings.urls, settings.queue), settings.handler()
    calls: asyncio.Queue[_Call | Exception | None] = asyncio.Queue()
    window = threading.Semaphore(_WINDOW)

    async def ask(body: bytes) -> bytes:
        # Refused here, since the broker would close the channel that the other requests share.
        if len(body) > settings.max_request_bytes:
            return handler.handle(body).body
        return await caller.call(body, timeout, {})

    def enqueue(item: Source | Exception | None) -> None:
        calls.put_nowait((item, spawn(ask(item.body))) if isinstance(item, Source) else item)

    await caller.open()
    started = time.monotonic()
    try:
        _read_in_background(file.requests(), window, enqueue)
        with _progress_bar() as bar:
            progress = bar.add_task("", total=file.size())
            while (item := await calls.get()) is not None:
                if isinstance(item, Exception):
                    raise item
                source, call = item
                place = file.place(source)
                try:
                    reply = await call
                except FormatterError as error:
                    raise Failure(f"{place}: {error}", Exit.BROKER) from None
                await asyncio.to_thread(report.add, place, reply)  # a pager may keep it waiting
                window.release()
                answered = f"{report.formatted + report.refused:,} answered"
                bar.update(progress, advance=len(source.body), description=answered)
    finally:
        await caller.close()
    seconds = time.monotonic() - started
    tell(f"{report.formatted:,} formatted, {report.refused:,} refused, in {seconds:.1f} s")


def _read_in_background(
    sources: Iterator[Source],
    window: threading.Semaphore,
    enqueue: Callable[[Source | Exception | None], None],
) -> None:
    """A read from an open pipe cannot be cancelled, so it gets a thread that nobody waits for."""
    loop = asyncio.get_running_loop()

    def hand_over(item: Source | Exception | None) -> None:
        window.acquire()
        with contextlib.suppress(RuntimeError):  # the command has ended, and its loop is closed
            loop.call_soon_threadsafe(enqueue, item)

    def read() -> None:
        try:
            for source in sources:
                hand_over(source)
        except Exception as error:
            hand_over(error)
        else:
            hand_over(None)

    threading.Thread(target=read, daemon=True).start()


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
