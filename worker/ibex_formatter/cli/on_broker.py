"""The set-up that every command needs before it touches the broker."""

import asyncio
import signal
import sys
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

import click

from ..amqp import lenient_frames
from ..config import Settings
from ..errors import FormatterError
from ..observe.logs import configure_logging, sink
from .exits import Exit, Failure

_T = TypeVar("_T")


def prepare_process(settings: Settings) -> None:
    configure_logging(settings.log_level)
    lenient_frames.install()


def run_on_broker(work: Coroutine[Any, Any, _T], settings: Settings) -> _T:
    prepare_process(settings)
    try:
        return asyncio.run(_cancelled_by_ctrl_c(work))
    except asyncio.CancelledError:
        raise click.Abort from None
    except FormatterError as error:
        raise Failure(str(error), Exit.BROKER) from None
    finally:
        sink().flush(timeout=1)


async def _cancelled_by_ctrl_c(work: Coroutine[Any, Any, _T]) -> _T:
    # asyncio.run's own handler can cancel halfway through a callback. The loop's waits for its end.
    task = asyncio.create_task(work)
    on_signal(signal.SIGINT, task.cancel)
    return await task


def on_signal(signum: int, handler: Callable[[], object]) -> None:
    if sys.platform != "win32" and signal.getsignal(signum) != signal.SIG_IGN:
        asyncio.get_running_loop().add_signal_handler(signum, handler)
