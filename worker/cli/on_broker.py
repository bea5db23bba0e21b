"""The set-up that every command needs before it touches the broker."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

from worker.broker import lenient_frames
from worker.broker.errors import FormatterError
from worker.cli.exits import Exit, Failure
from worker.config import Settings
from worker.observe.logs import configure_logging

_T = TypeVar("_T")


def prepare_process(settings: Settings) -> None:
    configure_logging(settings.log_level)
    lenient_frames.install()


def run_on_broker(work: Coroutine[Any, Any, _T], settings: Settings) -> _T:
    prepare_process(settings)
    try:
        return asyncio.run(_with_orderly_ctrl_c(work))
    except FormatterError as error:
        raise Failure(str(error), Exit.BROKER) from None


async def _with_orderly_ctrl_c(work: Coroutine[Any, Any, _T]) -> _T:
    """asyncio's handler cancels at once, even halfway through settling a future. Make it queue."""
    loop, cancel = asyncio.get_running_loop(), signal.getsignal(signal.SIGINT)
    if not callable(cancel):  # the signal is ignored, as in a background job
        return await work

    def defer(signum: int, _frame: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second one does not wait
        loop.call_soon_threadsafe(cancel, signum, None)

    signal.signal(signal.SIGINT, defer)
    try:
        return await work
    finally:
        signal.signal(signal.SIGINT, cancel)
