"""The set-up that every command needs before it touches the broker."""

import asyncio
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
        return asyncio.run(work)
    except FormatterError as error:
        raise Failure(str(error), Exit.BROKER) from None
