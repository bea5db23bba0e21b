"""Tasks that may be abandoned."""

import _thread
import asyncio
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

_T = TypeVar("_T")
# Starts a task whose failure is not abandoned, but ends whatever it is a part of.
StartTask = Callable[[Coroutine[Any, Any, None]], None]


def spawn(work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
    """Start a task, and suppress asyncio's "exception was never retrieved" warning."""
    task = asyncio.create_task(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task


async def cancel_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Return once they have all ended."""
    if cancelled := [task for task in tasks if task.cancel()]:
        await asyncio.wait(cancelled)


async def on_own_thread(work: Callable[[], _T]) -> _T:
    """As `asyncio.to_thread`, but it still works once the main thread has ended."""
    outcome: Future[_T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

    try:
        # Thread.start would wait, and under gevent other greenlets would then see our running loop.
        _thread.start_new_thread(run, ())
    except RuntimeError:  # from Python 3.12, no thread starts at exit
        run()
    return await asyncio.wrap_future(outcome)
