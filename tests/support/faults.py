"""The real `run` command, with a fault planted in its process first."""

import sys


def patched(source):
    return (sys.executable, "-c", f"{source}\nfrom ibex_formatter.cli import main\nmain()", "run")


def on_marked_request(statement):
    """Run `statement` in the middle of formatting any request whose directive is "marked"."""
    return patched(f"""
import asyncio, gc, logging, os, threading, warnings
from ibex_formatter import handler
real = handler.assemble
def assemble(request, *arguments):
    secret = request.recent_messages[0].content + request.nonce
    if request.directive == "marked":
        {statement}
    return real(request, *arguments)
handler.assemble = assemble
""")


# Holds back every reply from the 100th on until SIGUSR1, so that a test can act on work in hand.
PAUSES_MIDWAY = patched("""
import asyncio, itertools, signal
from ibex_formatter.service.replies import Publisher
from ibex_formatter.observe.logs import log
real, count, resumed = Publisher.send, itertools.count(1), asyncio.Event()
async def reply(*arguments):
    if (number := next(count)) == 100:
        asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, resumed.set)
        log.info("test.paused")
    if number >= 100:
        await resumed.wait()
    await real(*arguments)
Publisher.send = reply
""")


_TIME_LIMITS = {
    "answer": "ibex_formatter.amqp.connection._ANSWER_SECONDS",
    "ask": "ibex_formatter.service.node_watch._ASK_SECONDS",
    "connect": "ibex_formatter.amqp.connection._CONNECT_SECONDS",
    "stall": "ibex_formatter.service.readiness._STALL_SECONDS",
    "stuck": "ibex_formatter.service.replies._STUCK_SECONDS",
}


def impatient(command=None, **seconds):
    """Shorten the worker's fixed time limits, so that a test need not sit through them."""
    python, flag, source, *arguments = command or patched("")
    for limit, value in seconds.items():
        constant = _TIME_LIMITS[limit]
        module = constant.rpartition(".")[0]
        # Read it first, so that a renamed constant fails the test instead of only slowing it.
        source = f"import {module}; {constant} = min({constant}, {value})\n{source}"
    return (python, flag, source, *arguments)


def with_stderr(redirection):
    return ("bash", "-c", f'exec "$0" -m ibex_formatter run {redirection}', sys.executable)
